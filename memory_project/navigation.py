"""The sidebar."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from accounts.actors import Actor
from conflicts.judges import current_judge
from conflicts.models import Conflict
from conflicts.services.review.cases import count_cases


@dataclass(frozen=True)
class Entry:
    label: str
    route: str
    icon: str
    admin_only: bool = False
    needs_setting: str = ""

    def is_for(self, actor: Actor) -> bool:
        is_allowed = not self.needs_setting or getattr(settings, self.needs_setting)
        return is_allowed and (actor.is_admin or not self.admin_only)

    @property
    def url(self) -> str:
        return reverse(self.route)


SECTIONS = {
    "": [
        Entry("Queue", "queue", "inbox"),
        Entry("Memories", "memories", "stack"),
        Entry("End users", "users", "person"),
        Entry("Overview", "overview", "chart"),
        Entry("Summaries", "summaries", "calendar"),
        Entry("Scans", "scans", "search"),
    ],
    "Oversight": [
        Entry("Audit log", "audit", "list"),
        Entry("Notices", "notices", "bell"),
        Entry("Scorecard", "scorecard", "target"),
        Entry("Rollback", "rollback", "rewind", admin_only=True),
    ],
    "Settings": [
        Entry("Policies", "policies", "scales"),
        Entry("Webhooks", "webhooks", "send", admin_only=True),
        Entry("Import and export", "transfer", "transfer", admin_only=True),
        Entry("API keys", "keys", "key", admin_only=True),
        Entry("Members", "members", "people", admin_only=True),
        Entry("Organisation", "organisation", "building", admin_only=True, needs_setting="MANAGE_ORGANISATIONS"),
    ],
}


def navigation(request: HttpRequest) -> dict[str, Any]:
    actor = getattr(request, "actor", None)
    if not actor:
        return {}
    sections = {title: [entry for entry in entries if entry.is_for(actor)] for title, entries in SECTIONS.items()}
    current = [entry for entries in sections.values() for entry in entries if request.path.startswith(entry.url)]
    return {
        "actor": actor,
        "nav_sections": sections,
        "nav_current": current[0] if current else None,
        # Callables, so that a fragment without the sidebar pays for neither.
        "waiting_count": lambda: count_cases(Conflict.objects.visible_to(actor)),
        "judge_label": lambda: current_judge().label,
        "public_url": settings.PUBLIC_URL,
    }
