"""Memanto's agents and their sessions."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.tokens import digest_of, new_token
from compat.memanto.errors import MemantoError
from compat.memanto.models import Agent, Session

SESSION_LENGTH = timedelta(hours=6)


def list_agents(actor: Actor) -> QuerySet[Agent]:
    agents = Agent.objects.filter(organisation=actor.organisation).order_by("-created_at")
    return agents.filter(name=actor.agent) if actor.agent else agents


def get_agent(actor: Actor, name: str, *, for_update: bool = False) -> Agent:
    agents = list_agents(actor.as_agent(name)).select_related("organisation")
    agent = (agents.select_for_update(of=["self"]) if for_update else agents).first()
    if not agent:
        raise MemantoError.named(404, "AgentNotFound", f"There is no agent named {name}.")
    return agent


def create_agent(*, actor: Actor, name: str, **fields: str) -> Agent:
    agent, created = Agent.objects.get_or_create(
        organisation=actor.organisation, name=actor.as_agent(name).agent, defaults=fields
    )
    if not created:
        raise MemantoError.named(409, "AgentAlreadyExists", f"There is already an agent named {name}.")
    return agent


@transaction.atomic
def activate(*, actor: Actor, name: str) -> tuple[Session, str]:
    """The agent's one session, which replaces any earlier one, and its token."""
    agent = get_agent(actor, name, for_update=True)
    now, token = timezone.now(), new_token("tbs_")
    agent.session_count, agent.last_session_at = agent.session_count + 1, now
    agent.save(update_fields=["session_count", "last_session_at"])
    session = Session(
        agent=agent,
        key=actor.key,
        public_id=f"sess_{secrets.token_hex(6)}",
        digest=digest_of(token),
        started_at=now,
        expires_at=now + SESSION_LENGTH,
    )
    session.save()
    return session, token


@transaction.atomic
def deactivate(*, actor: Actor, name: str) -> Session:
    """The session that has now ended."""
    sessions = Session.objects.filter(agent=get_agent(actor, name, for_update=True))
    session = sessions.select_related("agent").first()
    if not session:
        raise MemantoError.named(404, "SessionNotFound", f"The agent {name} has no session.")
    sessions.delete()
    return session


def authenticate(token: str) -> Session:
    sessions = Session.objects.select_related("agent", "key__organisation")
    session = sessions.filter(digest=digest_of(token), key__revoked_at=None).first()
    if not session:
        raise MemantoError.named(401, "InvalidSessionToken", "This session is unknown or has ended. Activate again.")
    if session.expires_at <= timezone.now():
        raise MemantoError.named(401, "SessionExpired", "This session has expired. Activate again.")
    return session
