import datetime
from zoneinfo import ZoneInfo

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.urls import reverse

from accounts.models import Organisation
from common.db import UUIDModel
from common.leases import Job
from conflicts.models.scan import UNDER_WAY, Scan, ScanStatus, ScopedQuerySet


class Summary(UUIDModel, Job):
    """A day's summary. Only a model's prose is stored; the rest is read from the store whenever it is shown."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="summaries", db_index=False)
    date = models.DateField()
    workflow = models.CharField(max_length=200, blank=True)
    agent = models.CharField(max_length=200, blank=True)
    user_id = models.CharField(max_length=200, blank=True)
    scan = models.ForeignKey(Scan, models.PROTECT, related_name="summaries")

    prose = models.TextField(blank=True)
    prose_model = models.CharField(blank=True)
    quoted = ArrayField(models.UUIDField(), default=list, help_text="The memories that the prose was written from.")
    finished_at = models.DateTimeField(null=True)

    objects = ScopedQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "summaries"
        constraints = [
            models.UniqueConstraint(
                fields=["organisation", "date", "workflow", "agent", "user_id"], name="one_summary_per_day"
            )
        ]
        indexes = [models.Index(fields=["due_at"], condition=Q(finished_at=None), name="summaries_to_write")]

    def __str__(self) -> str:
        return f"summary of {self.date}"

    def get_absolute_url(self) -> str:
        return reverse("summary", args=[self.pk])

    @property
    def status(self) -> str:
        """Follows its scan's. A scan that stopped short fails it, or it would pass over conflicts in silence."""
        if self.scan.is_stopped:
            return ScanStatus.FAILED
        return ScanStatus.RUNNING if self.scan.is_done and not self.finished_at else self.scan.status

    @property
    def is_done(self) -> bool:
        return self.status == ScanStatus.DONE

    @property
    def is_under_way(self) -> bool:
        return self.status in UNDER_WAY

    @property
    def error(self) -> str:
        return (self.scan.error or "Its scan was cancelled.") if self.scan.is_stopped else ""


class Schedule(models.Model):
    """When an organisation's daily summary runs."""

    organisation = models.OneToOneField(Organisation, models.CASCADE, primary_key=True, related_name="+")
    time = models.TimeField(default=datetime.time(23, 55))
    time_zone = models.CharField(default="UTC")
    next_run_at = models.DateTimeField(null=True, help_text="Null while the schedule is off.")
    next_day = models.DateField(null=True, help_text="The first UTC day that has not been covered to its end.")
    last_run_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"every day at {self.time:%H:%M} ({self.time_zone})" if self.enabled else "off"

    @property
    def enabled(self) -> bool:
        return self.next_run_at is not None

    def first_run_after(self, moment: datetime.datetime) -> datetime.datetime:
        """A time that the clocks skip runs that much later; one that they repeat runs the first time round."""
        zone = ZoneInfo(self.time_zone)
        today = moment.astimezone(zone).date()
        days = (today + datetime.timedelta(days=ahead) for ahead in range(3))
        runs = (datetime.datetime.combine(day, self.time, zone).astimezone(datetime.UTC) for day in days)
        return next(run for run in runs if run > moment)
