from datetime import timedelta

from django.utils import timezone

from common.db import prune
from memories.models import Reading
from notices.models import Notice

RETENTION = timedelta(days=90)


def forget_old_rows() -> None:
    cutoff = timezone.now() - RETENTION
    prune(Reading.objects.filter(last_at__lt=cutoff))
    prune(Notice.objects.filter(created_at__lt=cutoff))
