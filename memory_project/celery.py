import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_project.settings")
# Django's checks would load every view, which a worker has no use for.
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")

app = Celery("tiebreak")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
