from functools import cache

import loky


@cache
def usable_cores() -> int:
    """Unlike `os.cpu_count`, this heeds a container's CPU limit."""
    return loky.cpu_count()
