"""Who is acting. Every service takes an actor, and finds the organisation and the permissions on it."""

from dataclasses import dataclass, replace

from django.db.models import TextChoices

from accounts.models import ApiKey, Membership, Organisation, Role, User
from common.errors import Forbidden, Invalid


class ActorKind(TextChoices):
    PERSON = "person"
    KEY = "key"
    POLICY = "policy"
    RULE = "rule"
    SYSTEM = "system"


# What these decide, a reviewer can overturn.
AUTOMATIC = (ActorKind.POLICY, ActorKind.RULE)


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
    acts_as_agent: bool = False
    """Then it reads no end user's memories but those of `end_user`."""
    end_user: str = ""
    """The `user_id` that the request names, or that its key is pinned to."""
    workflow: str = ""
    """The one that its key is pinned to."""

    @classmethod
    def for_member(cls, membership: Membership) -> "Actor":
        user = membership.user
        return cls(membership.organisation, ActorKind.PERSON, user.email, membership.role, user=user)

    @classmethod
    def for_key(cls, key: ApiKey) -> "Actor":
        actor = cls(
            key.organisation, ActorKind.KEY, key.name_for_logs, key.role, key=key, acts_as_agent=key.role == Role.AGENT
        )
        return replace(actor, agent=key.agent, end_user=key.user_id, workflow=key.workflow)

    @classmethod
    def system(cls, organisation: Organisation) -> "Actor":
        """Background work, and commands run on the server."""
        return cls(organisation, ActorKind.SYSTEM, "Tiebreak", Role.ADMIN)

    def as_agent(self, agent: str) -> "Actor":
        if self.agent and agent and agent != self.agent:
            raise Forbidden(f"This key is pinned to the agent {self.agent}.")
        if not (agent or self.agent):
            raise Invalid.field("agent", "This field is required.")
        return replace(self, agent=agent or self.agent, acts_as_agent=True)

    def only_as_agent(self, agent: str) -> "Actor":
        """This actor as that agent, with no more rights than a key pinned to it has."""
        return replace(self.as_agent(agent), role=Role.AGENT)

    def for_user(self, user_id: str) -> "Actor":
        if user_id and self.end_user and user_id != self.end_user:
            if self.key and self.key.user_id:
                raise Forbidden(f"This key is pinned to the user_id {self.end_user}.")
            raise Invalid.field("user_id", "The request names two different users.")
        return replace(self, end_user=user_id or self.end_user)

    def choose_workflow(self, workflow: str) -> str:
        """The workflow that is asked for, or else the key's. A pinned key may ask for no other."""
        if workflow and self.workflow and workflow != self.workflow:
            raise Forbidden(f"This key is pinned to the workflow {self.workflow}.")
        return workflow or self.workflow

    def choose_role(self, role: str) -> str:
        """The role of a write, as `choose_workflow`."""
        pinned = self.key.agent_role if self.key else ""
        if role and pinned and role != pinned:
            raise Forbidden(f"This key is pinned to the role {pinned}.")
        return role or pinned

    def listing_for(self, agent: str) -> "Actor":
        """A key that agents share becomes the agent that it filters a list by. For others that is only a filter."""
        return self.as_agent(agent) if agent and self.is_agent and not self.agent else self

    def as_policy(self, policy: str) -> "Actor":
        return replace(self, kind=ActorKind.POLICY, name=policy)

    def as_rule(self, rule: str) -> "Actor":
        return replace(self, kind=ActorKind.RULE, name=rule)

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
