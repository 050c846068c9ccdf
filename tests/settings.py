"""The real settings, pointed at an empty home. The `servers` fixture fills in the database and the broker."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("TIEBREAK_", "GEMINI_", "GOOGLE_")) or name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[name]
os.environ["TIEBREAK_HOME"] = tempfile.mkdtemp(prefix="tiebreak-test-")
atexit.register(shutil.rmtree, os.environ["TIEBREAK_HOME"], ignore_errors=True)

from memory_project.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client begins by indexing all the static files.
WHITENOISE_AUTOREFRESH = True
