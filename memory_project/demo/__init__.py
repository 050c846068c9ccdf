"""A sample team, loaded through the real write path and judged by the real judge."""

import secrets
import sys
import tomllib
from dataclasses import dataclass
from datetime import timedelta
from importlib.resources import files

from django.db import transaction

from accounts.actors import Actor
from accounts.models import Membership, Organisation, Role
from accounts.services.keys import create_key
from accounts.services.organisations import create_organisation
from accounts.services.passwords import set_password
from common.filters import day_bounds
from conflicts.services.detection.idempotency import IdempotencyKey
from conflicts.services.detection.writing import write_memory
from memories.services.recall import recall
from memory_project.demo.history import finish_checks, load_history
from policies.services import set_policy

NAME = "Tiebreak demo"
ADMIN_EMAIL = "demo@example.com"


@dataclass(frozen=True)
class DemoAccess:
    member: Membership | None
    password: str = ""
    api_key: str = ""


def ensure_demo() -> DemoAccess:
    """Load the demo unless it is there. The secrets are known only to the call that finishes loading it."""
    organisation = Organisation.objects.filter(is_demo=True).first() or create_organisation(name=NAME, is_demo=True)
    if organisation.memberships.exists():
        return DemoAccess(organisation.memberships.filter(user__email=ADMIN_EMAIL).first())
    print("Writing the demo team's memories...", file=sys.stderr)
    _load_team(Actor.system(organisation))
    return _create_admin(organisation)


def _load_team(actor: Actor) -> None:
    team = tomllib.loads(files(__name__).joinpath("team.toml").read_text(encoding="utf-8"))
    for policy in team["policies"]:
        set_policy(actor=actor, **policy)
    # First, while there are few memories to compare with.
    load_history(actor)
    for number, memory in enumerate(team["memories"]):
        stated_at = actor.organisation.created_at - timedelta(hours=memory.pop("hours_ago"))
        if days := memory.pop("true_for_days", None):
            memory["valid_from"] = day_bounds(actor.organisation.created_at.date() - timedelta(days=days))[0]
        fields = team["agents"][memory["agent"]] | memory
        # The keys let an interrupted load carry on where it stopped.
        write_memory(actor=actor, idempotency_key=IdempotencyKey(f"demo-{number}"), stated_at=stated_at, **fields)
    for question in team["recalls"]:
        recall(actor=actor.as_agent(question.pop("agent")), limit=2, **question)
    finish_checks(actor)


@transaction.atomic
def _create_admin(organisation: Organisation) -> DemoAccess:
    password = secrets.token_urlsafe(12)
    user = set_password(email=ADMIN_EMAIL, password=password)
    member = organisation.memberships.create(user=user, role=Role.ADMIN)
    _, api_key = create_key(actor=Actor.for_member(member), name="Demo key", role=Role.ADMIN)
    return DemoAccess(member, password, api_key)
