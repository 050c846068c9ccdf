"""schemathesis calls every operation of the OpenAPI schema with generated input, good and bad."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.routes import furnish

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.slow
def test_no_500_and_no_reply_off_the_schema(team, receiver, site, tmp_path, settings):
    settings.MANAGE_ORGANISATIONS = True
    ids = furnish(team, receiver)
    config = []
    for kind in ("memories", "conflicts", "decisions", "webhooks", "scans", "summaries", "imports", "notices"):
        # Real ids, since generated ones would only ever meet a 404.
        config += ["[[operations]]", f'include-path-regex = "^/api/{kind}/[{{]id"']
        config += [f'parameters = {{ id = "{ids[kind]}", delivery_id = "{ids["deliveries"]}" }}']
    (tmp_path / "schemathesis.toml").write_text("\n".join(config))
    # The test runs no worker, so no address that it generates for a webhook is ever called.
    command = [str(Path(sys.executable).with_name("schemathesis")), "run", f"{site}/api/schema", f"--checks={CHECKS}"]
    command += [f"--header=Authorization: Bearer {team.api.secret}", "--seed=2026", "--phases=fuzzing", "--no-shrink"]
    command += [f"--max-examples={os.environ.get('EXAMPLES', 3)}", "--suppress-health-check=all", "--no-color"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr
