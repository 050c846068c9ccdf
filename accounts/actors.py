"""Who is acting. Every service takes an actor, and finds the organisation and the permissions on it."""

from dataclasses import dataclass, replace

from django.db.models import TextChoices

from accounts.models import ApiKey, Membership, Organisation, Role, User
from common.errors import Forbidden, Invalid


class ActorKind(TextChoices):
    PERSON = "person"
    KEY = "key"
    POLICY = "policy"
    SYSTEM = "system"


@dataclass(frozen=True)
class Actor:
    organisation: Organisation
    kind: str
    name: str
    role: str
    user: User | None = None
    key: ApiKey | None = None
    agent: str = ""
    """When set, the actor sees and owns only what this agent does."""

    @classmethod
    def for_member(cls, membership: Membership) -> "Actor":
        user = membership.user
        return cls(membership.organisation, ActorKind.PERSON, user.email, membership.role, user=user)

    @classmethod
    def for_key(cls, key: ApiKey) -> "Actor":
        return cls(key.organisation, ActorKind.KEY, key.name, key.role, key=key, agent=key.agent)

    @classmethod
    def system(cls, organisation: Organisation) -> "Actor":
        """Background work, and commands run on the server."""
        return cls(organisation, ActorKind.SYSTEM, "Tiebreak", Role.ADMIN)

    def as_agent(self, agent: str) -> "Actor":
        if self.agent and agent and agent != self.agent:
            raise Forbidden(f"This key is pinned to the agent {self.agent}.")
        if not (agent or self.agent):
            raise Invalid.field("agent", "This field is required.")
        return replace(self, agent=agent or self.agent)

    def listing_for(self, agent: str) -> "Actor":
        """A key that agents share becomes the agent that it filters a list by. For others that is only a filter."""
        return self.as_agent(agent) if agent and self.is_agent and not self.agent else self

    def as_policy(self, policy: str) -> "Actor":
        return replace(self, kind=ActorKind.POLICY, name=policy)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def is_agent(self) -> bool:
        return self.role == Role.AGENT

    @property
    def can_review(self) -> bool:
        return self.role in (Role.ADMIN, Role.REVIEWER)

    def require_admin(self, to: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an admin may {to}.")

    def require_reviewer(self, to: str) -> None:
        if not self.can_review:
            raise Forbidden(f"Only a reviewer or an admin may {to}.")

    def require_writer(self, to: str) -> None:
        if self.role == Role.VIEWER:
            raise Forbidden(f"A viewer may not {to}.")

    def require_staff(self, to: str) -> None:
        """Anyone who oversees the whole organisation, which an agent does not."""
        if self.is_agent:
            raise Forbidden(f"An agent key may not {to}.")
