"""The kinds of work that a web process admits. Its threads outnumber their places, so pages and health have room."""

from functools import cache

from django.conf import settings

from common.admission import Lane, Places

UNCHECKED_WRITES = Lane("writes", at_once=3, places=96)
SEARCHES = Lane("searches", at_once=3, places=96)
# These two run no model, but keep a database connection while they wait for a lock or for the client.
CHANGES = Lane("changes", at_once=2, in_all=12, places=128)
DOWNLOADS = Lane("downloads", at_once=3, in_all=8, places=64)
# For `?wait=`, which takes a thread and next to no work.
WAITS = Places(64)
# For callers that wait out a scan or a summary.
FOREGROUND_JOBS = Places(16)
# For calls to the identity provider. They belong to no organisation yet, so together they get half of these.
SIGN_ONS = Places(64)


def checks() -> Lane:
    """Checked writes and dry checks."""
    return _checks(settings.CHECKS_AT_ONCE)


@cache
def _checks(at_once: int) -> Lane:
    return Lane("checks", at_once=at_once, places=128)
