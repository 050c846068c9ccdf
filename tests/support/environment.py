import os
import runpy
from unittest import mock

from memory_project import settings


def settings_from(**environment):
    """The settings of a process that starts with these variables."""
    with mock.patch.dict(os.environ, environment):
        return runpy.run_path(settings.__file__)
