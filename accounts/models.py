from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from common.db import UUIDModel, one_of


class Role(models.TextChoices):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    VIEWER = "viewer"
    AGENT = "agent"


MEMBER_ROLES = [(role.value, role.label) for role in (Role.ADMIN, Role.REVIEWER, Role.VIEWER)]
KEY_ROLES = [(role.value, role.label) for role in (Role.AGENT, Role.REVIEWER, Role.ADMIN)]


class AgentRole(models.TextChoices):
    PLANNER = "planner"
    EXECUTOR = "executor"
    OBSERVER = "observer"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())


class User(UUIDModel, AbstractBaseUser):
    email = models.EmailField(unique=True)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(email=Lower("email")), name="email_is_lower_case")]


class Identity(UUIDModel):
    """A person's account at an identity provider. Addresses change hands there, but a subject never does."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField()
    subject = models.CharField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_per_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_per_issuer"),
        ]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class Organisation(UUIDModel):
    name = models.CharField(max_length=100)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(Lower("name"), name="organisation_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class Membership(UUIDModel):
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(choices=MEMBER_ROLES)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "member"
        constraints = [
            models.UniqueConstraint(fields=["organisation", "user"], name="one_membership_per_organisation"),
            one_of("role", list(dict(MEMBER_ROLES)), name="membership_role_is_known"),
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.organisation}"


class ApiKey(UUIDModel):
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    role = models.CharField(choices=KEY_ROLES)
    agent = models.CharField(max_length=200, blank=True, help_text="The only agent that this key may act as.")
    agent_role = models.CharField(choices=AgentRole, blank=True, help_text="The role of every write with this key.")
    workflow = models.CharField(max_length=200, blank=True, help_text="The only workflow that this key may work in.")
    user_id = models.CharField(max_length=200, blank=True, help_text="The only end user that this key may act for.")
    prefix = models.CharField(help_text="The key's first characters, to recognise it by.")
    digest = models.CharField(unique=True)
    created_by = models.ForeignKey(
        User, models.SET_NULL, null=True, related_name="+", help_text="Who made it, or made the key that made it."
    )
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "API key"
        constraints = [
            one_of("role", list(dict(KEY_ROLES)), name="key_role_is_known"),
            models.CheckConstraint(
                condition=models.Q(role=Role.AGENT) | models.Q(agent="", agent_role="", workflow="", user_id=""),
                name="only_agent_keys_are_pinned",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def name_for_logs(self) -> str:
        """Logs outlast an end user's erasure, so they must not name the one that a key is called after."""
        return self.name.replace(self.user_id, "…") if self.user_id else self.name


class LinkQuerySet(models.QuerySet["Link"]):
    def usable(self) -> Self:
        """Not expired, and made by someone who could still make it."""
        by_admin = models.Q(made_by__role=Role.ADMIN)
        by_live_key = models.Q(made_by_key__role=Role.ADMIN, made_by_key__revoked_at=None)
        return self.filter(models.Q(from_operator=True) | by_admin | by_live_key, expires_at__gt=timezone.now())

    def invitations(self) -> Self:
        """The usable links to join an organisation, or to reset a member's way in."""
        return self.usable().filter(purpose=Link.Purpose.INVITE)


class Link(UUIDModel):
    """A one-time link. Only a digest of its token is kept."""

    class Purpose(models.TextChoices):
        SET_UP = "set_up"
        SIGN_IN = "sign_in"
        INVITE = "invite"

    purpose = models.CharField(choices=Purpose)
    digest = models.CharField(unique=True)
    organisation = models.ForeignKey(Organisation, models.CASCADE, null=True, related_name="links")
    email = models.EmailField(blank=True)
    role = models.CharField(choices=MEMBER_ROLES, blank=True)
    member = models.ForeignKey(
        Membership,
        models.CASCADE,
        null=True,
        related_name="links",
        help_text="Whom it is for, if a member. Their removal deletes it.",
    )
    made_by = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="links_made")
    made_by_key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="links_made")
    from_operator = models.BooleanField(default=False, help_text="Made on the server, so it may reset any password.")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    objects = LinkQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.purpose} link for {self.email}"


class FailedSignIn(models.Model):
    email = models.CharField(db_index=True)
    address = models.CharField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.email} from {self.address}"


class AdminEvent(UUIDModel):
    """One change to an organisation's settings. Changes to memories are in the decision log."""

    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="admin_events")
    actor_name = models.CharField()
    action = models.CharField()
    summary = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["organisation", "-created_at"], name="admin_events_by_time")]

    def __str__(self) -> str:
        return self.summary
