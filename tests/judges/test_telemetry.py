import os
import subprocess
import sys

import pytest

# It stops short of the import, so that not even a failing test lets anything be reported.
WATCHED_IMPORT = """
import os, sys

def stop_at_the_library(event, arguments):
    if event == "import" and arguments[0] in ("onnxruntime", "huggingface_hub"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), os.environ.get("HF_HUB_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(stop_at_the_library)
import {}
"""


@pytest.mark.parametrize("module", ["memories.embedder", "conflicts.judges.local.build"])
def test_telemetry_is_turned_off_before_the_model_libraries_are_imported(module):
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", WATCHED_IMPORT.format(module)], env=environment) == b"1 1\n"
