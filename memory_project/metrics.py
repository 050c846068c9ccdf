"""Prometheus metrics. Backlogs are read from the database when scraped, so every web process reports the same."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from common.broker import last_heartbeat
from conflicts.models import Conflict, PendingCheck
from memories.models import Memory
from webhooks.models import Delivery


class StoreCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _counts("tiebreak_memories", "Memories.", Memory.objects.all(), by="status")
        yield _counts("tiebreak_open_conflicts", "Open conflicts.", Conflict.objects.open(), by="severity")
        yield _counts(
            "tiebreak_pending_checks", "Memories waiting for a check.", PendingCheck.objects.all(), by="reason"
        )
        yield _counts("tiebreak_webhook_deliveries", "Deliveries in the log.", Delivery.objects.all(), by="status")
        oldest = Conflict.objects.open().high().aggregate(at=Min("created_at"))["at"]
        yield GaugeMetricFamily(
            "tiebreak_oldest_review_seconds", "Age of the oldest review.", _age(oldest, otherwise=0)
        )
        silence = _age(last_heartbeat(), otherwise=float("inf"))
        yield GaugeMetricFamily("tiebreak_worker_silence_seconds", "Time since beat last reached a worker.", silence)


def render_metrics() -> bytes:
    requests = REGISTRY
    if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        MultiProcessCollector(requests := CollectorRegistry())
    return generate_latest(requests) + generate_latest(StoreCollector())


def _counts(name: str, description: str, rows: QuerySet[Any], *, by: str) -> GaugeMetricFamily:
    counts = dict(rows.order_by().values_list(by).annotate(Count("pk")))
    gauge = GaugeMetricFamily(name, description, labels=[by])
    for value, _ in rows.model._meta.get_field(by).choices:
        gauge.add_metric([value], counts.get(value, 0))
    return gauge


def _age(moment: datetime | None, *, otherwise: float) -> float:
    return (timezone.now() - moment).total_seconds() if moment else otherwise
