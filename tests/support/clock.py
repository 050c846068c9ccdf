from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest import mock

from django.utils import timezone


class Clock:
    """Django's clock, running as usual but able to jump ahead."""

    def __init__(self):
        self.ahead = timedelta()

    def skip(self, **span):
        self.ahead += timedelta(**span)

    def from_now(self, **span):
        return (timezone.now() + timedelta(**span)).isoformat()

    # It stands in for `datetime` in `django.utils.timezone`. Patching `now` itself would miss the models' defaults.

    def now(self, tz):
        return datetime.now(tz) + self.ahead

    def __instancecheck__(self, value):
        return isinstance(value, datetime)


@contextmanager
def movable_clock():
    with mock.patch("django.utils.timezone.datetime", Clock()) as clock:
        yield clock
