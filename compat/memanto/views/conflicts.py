"""Detecting, listing and resolving conflicts."""

from typing import Any
from urllib.parse import urlencode

from rest_framework.request import Request
from rest_framework.response import Response

from common.errors import WrongState
from common.links import public_url
from compat.memanto import inputs
from compat.memanto.views.base import SessionView
from conflicts.models import Choice, Conflict
from conflicts.services.review.resolution import resolve_conflict
from conflicts.services.scans.control import start_scan
from conflicts.services.scans.coverage import Coverage
from conflicts.services.summaries import digests, reports
from conflicts.services.summaries.daily import request_summary
from conflicts.services.summaries.foreground import run_until_done
from memories.models import Decision
from memories.services.export import count_by_type, exported_memories

NOTHING_WRITTEN = {"status": "no_sessions"}
# The keys under which each action's reply names the sides that lost.
LOSERS = {
    "keep_old": {"deleted": "new_id"},
    "keep_new": {"deleted": "old_id"},
    "keep_both": {},
    "remove_both": {"deleted_old": "old_id", "deleted_new": "new_id"},
    "manual": {"deleted_old": "old_id", "deleted_new": "new_id"},
    "expire_old": {"expired_old": "old_id"},
    "expire_new": {"expired_new": "new_id"},
    "expire_both": {"expired_old": "old_id", "expired_new": "new_id"},
}


class DayView(SessionView):
    def day(self, fields: Any) -> Coverage:
        return Coverage.asked_by(self.actor, date=inputs.read_day(fields.get("date")))

    def address(self, route: str, **query: Any) -> str:
        """Where Memanto names a file on its server, this is the address that gives that file."""
        user = {"user_id": self.actor.end_user} if self.actor.end_user else {}
        return f"{public_url(route)}?{urlencode({'agent': self.actor.agent, **user, **query})}"

    def findings(self, day: Coverage) -> dict[str, Any]:
        return {
            "status": "success",
            "json_path": self.address("api-conflict-report", date=day.date),
            "conflict_count": day.conflicts().open().count(),
        }


class DailySummaryView(DayView):
    def post(self, request: Request, agent: str) -> Response:
        day = self.day(request.data)
        if not day.arrivals().exists():
            return self.reply(date=day.date, summary=NOTHING_WRITTEN, conflicts=NOTHING_WRITTEN, export=self._export())
        summary = request_summary(actor=self.actor, date=day.date)
        run_until_done(summary)
        written = {
            "status": "success",
            "summary_path": public_url("summary", summary.pk),
            "sessions_count": 1,
            "agent_id": agent,
            "date": day.date,
            "text": digests.as_markdown(summary, self.actor),
        }
        return self.reply(date=day.date, summary=written, conflicts=self.findings(day), export=self._export())

    def _export(self) -> dict[str, Any]:
        counts = count_by_type(exported_memories(self.actor))
        return {
            "output_path": self.address("api-memory-file"),
            "total_memories": sum(counts.values()),
            "per_type_counts": counts,
        }


class GenerateView(DayView):
    def post(self, request: Request, agent: str) -> Response:
        day = self.day(request.data)
        if not day.arrivals().exists():
            return self.reply(date=day.date, conflicts=NOTHING_WRITTEN)
        run_until_done(start_scan(actor=self.actor, date=day.date))
        return self.reply(date=day.date, conflicts=self.findings(day))


class ConflictListView(DayView):
    def get(self, request: Request, agent: str) -> Response:
        day = self.day(request.query_params)
        entries = list(reports.report_entries(day, only_open=True))
        return self.reply(date=day.date, conflicts=entries, count=len(entries))


class ResolveView(DayView):
    def post(self, request: Request, agent: str) -> Response:
        fields = inputs.Resolution.read(request.data)
        day = self.day(request.data)
        conflict, action = reports.conflict_at(day, fields.pop("conflict_index")), fields.pop("action")
        if conflict.settled_by_policy:
            raise WrongState("A policy has settled this conflict. A reviewer can overturn that on its review page.")
        decision = resolve_conflict(
            actor=self.actor,
            conflict_id=conflict.pk,
            action=inputs.EXPIRING_ACTIONS.get(action, action),
            expire=action in inputs.EXPIRING_ACTIONS,
            **fields,
        )
        return self.reply(date=day.date, action=action, status="resolved", **_outcome(action, conflict, decision))


def _outcome(action: str, conflict: Conflict, decision: Decision) -> dict[str, Any]:
    outcome = {key: getattr(conflict, side) for key, side in LOSERS[action].items()}
    if action == Choice.KEEP_BOTH:
        outcome["note"] = "Both memories were kept."
    if action == Choice.MANUAL:
        outcome["new_memory_id"] = decision.changes.get(status_before="").memory_id
    return outcome | {"decision_id": decision.pk}
