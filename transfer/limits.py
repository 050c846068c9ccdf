"""Free of Django, so that the command line can refuse a file without sending it."""

from common.errors import TooLarge

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 500 * MEGABYTE


def require_importable_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"The file holds more than {MAX_FILE_BYTES // MEGABYTE} MB. Split it, and import each part.")
