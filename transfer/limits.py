"""Free of Django, so that the command line can refuse a file without sending it."""

from collections.abc import Sequence

from common.errors import TooLarge

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_FILES = 500


def require_importable_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"The file holds more than {MAX_FILE_BYTES // MEGABYTE} MB. Split it, and import each part.")


def require_importable_sizes(sizes: Sequence[int]) -> None:
    if len(sizes) > MAX_FILES:
        raise TooLarge(f"These are {len(sizes):,} files, and one import takes at most {MAX_FILES}.")
    if len(sizes) > 1 and sum(sizes) > MAX_FILE_BYTES:
        raise TooLarge(f"These files hold more than {MAX_FILE_BYTES // MEGABYTE} MB. Import fewer at a time.")
    require_importable_size(sum(sizes))
