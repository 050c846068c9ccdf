from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.models import Link
from common.db import prune


def forget_expired_sign_ins() -> None:
    now = timezone.now()
    prune(Session.objects.filter(expire_date__lt=now))
    prune(Link.objects.filter(expires_at__lt=now))
