"""Keeps Django's clock at the day of the recording, so that sessions, links and expiries never age."""

from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest import mock


class Clock:
    def __init__(self, moment):
        self.moment = moment
        self.tick = timedelta(milliseconds=1)

    def now(self):
        self.moment += self.tick
        return self.moment

    def stop(self):
        """From here on, a reply does not depend on how often the product looks at the time."""
        self.tick = timedelta()

    def skip(self, **span):
        self.moment += timedelta(**span)


@contextmanager
def clock_at(moment):
    clock = Clock(moment)

    class StandIn:
        """`datetime`, as `django.utils.timezone` uses it. Patching `now` itself would miss the models' defaults."""

        def now(self, tz):
            return clock.now().astimezone(tz)

        def __instancecheck__(self, value):
            return isinstance(value, datetime)

    with mock.patch("django.utils.timezone.datetime", StandIn()):
        yield clock
