"""Records a release, from a checkout of it: `python -m tests.upgrade.recorder CHECKOUT`."""

import os
import subprocess
import sys
from pathlib import Path

import django

import tests


def main(checkout):
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short=7", "HEAD"], text=True).strip()
    # The product, the tests' settings and tests/support all come from the checkout. Only tests/upgrade is this one.
    sys.path[0] = str(checkout)
    tests.__path__[:] = [str(checkout / "tests")]
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()

    from tests.upgrade.recorder.recording import record
    from tests.upgrade.surface import ROOT

    assert checkout == ROOT, f"The code was imported from {ROOT}."
    record(commit)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
