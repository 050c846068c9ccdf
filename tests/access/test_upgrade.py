"""Keys and links that were stored without a maker."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.utils import timezone

from accounts.models import AdminEvent, ApiKey, Membership
from accounts.tokens import digest_of
from tests.support.team import PASSWORD, Api

pytestmark = pytest.mark.slow

RELEASED = ("accounts", "0001_initial")


class OldStore:
    """Writes rows as the first release did."""

    def __init__(self, apps):
        self.users = apps.get_model("accounts", "User").objects
        self.organisation = apps.get_model("accounts", "Organisation").objects.create(name="Old")

    def member(self, email, role):
        return self.organisation.memberships.create(user=self.users.get_or_create(email=email)[0], role=role)

    def key(self, name, by, secret=None, **fields):
        self.organisation.keys.create(name=name, role="admin", digest=digest_of(secret or name), **fields)
        self.log(by, "key.created", f"Created the admin key “{name}”.")

    def link(self, token, by, email=None, purpose="invite", role="admin"):
        email = email or f"{token}@old.example"
        self.log(by, "member.invited", f"Made a link for {email} as {role}.")
        self.organisation.links.create(
            purpose=purpose,
            digest=digest_of(token),
            email=email,
            role=role,
            from_operator=by == "Tiebreak" and purpose == "invite",
            expires_at=timezone.now() + timedelta(days=1),
        )

    def log(self, actor_name, action, summary):
        self.organisation.admin_events.create(actor_name=actor_name, action=action, summary=summary)


@pytest.fixture
def old(db, judge):
    """The test's transaction takes the changes to the tables back, too."""
    executor = MigrationExecutor(connection)
    executor.migrate([RELEASED])
    store = OldStore(executor.loader.project_state(RELEASED).apps)
    store.member("ada@old.example", "admin")
    store.member("bob@old.example", "admin").delete()
    return store


def upgrade():
    # PostgreSQL alters no table that has deferred checks waiting.
    connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


def test_a_key_gets_its_maker_where_the_log_is_clear_and_works_either_way(old):
    old.key("own", "bob@old.example")
    old.key("offspring", "own")
    old.key("operator's", "Tiebreak")
    old.key("twin", "ada@old.example")
    old.key("twin", "bob@old.example", secret="other twin")
    old.key("of a twin", "twin")
    upgrade()

    known = ApiKey.objects.exclude(created_by=None).values_list("name", "created_by__email")
    assert dict(known) == {"own": "bob@old.example", "offspring": "bob@old.example"}
    assert len(Api("of a twin").list("keys")) == 6


def test_a_link_survives_only_if_its_maker_could_still_make_it(old):
    old.member("cy@old.example", "viewer")
    old.key("live", "Tiebreak")
    old.key("spent", "Tiebreak")
    kept = {"admin": "ada@old.example", "key": "live", "operator": "Tiebreak"}
    ended = {"removed": "bob@old.example", "demoted": "cy@old.example", "revoked": "spent", "unknown": "nobody"}
    for token, maker in (kept | ended).items():
        old.link(token, maker)
    old.organisation.keys.filter(name="spent").update(revoked_at=timezone.now())
    old.member("bob@old.example", "admin")
    upgrade()

    for token in kept | ended:
        email = f"{token}@old.example"
        status = Client().post(f"/join/{token}", {"password": PASSWORD}).status_code
        joined = Membership.objects.filter(user__email=email).exists()
        logged = AdminEvent.objects.filter(summary__startswith=f"Cancelled the link for {email}").exists()
        assert (status, joined, logged) == ((302, True, False) if token in kept else (404, False, True)), token


def test_links_for_a_member_still_work_and_leave_the_role_alone(old):
    old.link("sign-in", "Tiebreak", "ada@old.example", purpose="sign_in", role="")
    old.link("reset", "ada@old.example", "ada@old.example", role="viewer")
    upgrade()

    assert Client().get("/sign-in/sign-in").url == "/conflicts"
    assert Client().post("/join/reset", {"password": PASSWORD}).url == "/conflicts"
    assert Membership.objects.get().role == "admin"
