"""The worker's part in scans and summaries, and ways to move memories into the past."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from conflicts.models import Scan, Summary
from conflicts.services.scans.worker import take_turn
from conflicts.services.summaries.daily import write_next
from memories.models import Memory
from tests.support.team import expect


def work():
    while take_turn(Scan.objects.all()) or write_next(Summary.objects.all()):
        pass


def start(api, kind="scans", *, status=202, **fields):
    return expect(api.post(f"/api/{kind}", fields), status)


def scan(api, **fields):
    started = start(api, **fields)
    work()
    return api.read(f"scans/{started['id']}")


def summarise(api, **fields):
    started = start(api, "summaries", **fields)
    work()
    return api.read(f"summaries/{started['id']}")


def days_ago(days):
    return (timezone.now() - timedelta(days=days)).date().isoformat()


def backdate(*memory_ids, days):
    Memory.objects.filter(pk__in=memory_ids).update(
        created_at=F("created_at") - timedelta(days=days), stated_at=F("stated_at") - timedelta(days=days)
    )


def write_earlier(api, content, *, days, **fields):
    reply = api.write(content, **fields)
    backdate(reply["memory"]["id"], days=days)
    return reply


def open_pairs(api):
    return [(conflict["old"]["content"], conflict["new"]["content"]) for conflict in api.open_conflicts()]


def download(client, path, **query):
    response = client.get(path, query)
    assert response.status_code == 200, response.content
    return b"".join(response.streaming_content).decode()
