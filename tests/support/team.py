"""The cast of the tests: an organisation, its people and keys, and short ways to act through the API."""

from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from accounts.actors import Actor
from accounts.services.keys import create_key
from accounts.services.organisations import create_organisation
from accounts.services.passwords import set_password
from conflicts.models import PendingCheck
from conflicts.services.detection.background_checks import run_due_checks

PASSWORD = "correct horse battery"


def expect(response, *statuses):
    assert response.status_code in statuses, (response.status_code, response.content[:2000])
    return response.json() if response.content else None


def run_checks_now():
    """Do the worker's job, without waiting out any delay before a retry."""
    PendingCheck.objects.update(due_at=timezone.now())
    run_due_checks()


class Api(APIClient):
    def __init__(self, secret):
        super().__init__()
        self.secret = secret
        self.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")

    def read(self, path, **query):
        return expect(self.get(f"/api/{path}", query), 200)

    def list(self, path, **query):
        return self.read(path, **{"limit": 500, **query})["results"]

    def set_policy(self, policy, **fields):
        return expect(self.put("/api/policies", {"policy": policy, **fields}), 200)

    def add_rule(self, then, *, name=None, status=201, after_hours=None, spot_check_share=0, position=None, **when):
        rule = {"name": name or f"{then} {sorted(when)}", "when": when, "then": then, "after_hours": after_hours}
        more = {"spot_check_share": spot_check_share, "position": position}
        return expect(self.post("/api/triage-rules", rule | more), status)

    def write(self, content, agent="bot", *, status=201, **fields):
        return expect(self.post("/api/memories", {"content": content, "agent": agent, **fields}), status)

    def recall(self, query="what is it?", agent="reader", **fields):
        """The texts that come back, sorted."""
        return sorted(hit["content"] for hit in self.hits(query, agent, **{"limit": 100, **fields}))

    def hits(self, query, agent="reader", **fields):
        return expect(self.post("/api/recall", {"query": query, "agent": agent, **fields}), 200)["results"]

    def memory(self, write_reply):
        """How the memory of a write's reply stands now."""
        return self.read(f"memories/{write_reply['memory']['id']}")

    def statuses(self, *write_replies):
        return [self.memory(reply)["status"] for reply in write_replies]

    def open_conflicts(self, **filters):
        return self.list("conflicts", status="open", **filters)[::-1]

    def resolve(self, conflict, action, *, status=200, **fields):
        return expect(self.post(f"/api/conflicts/{conflict['id']}/resolve", {"action": action, **fields}), status)

    def undo(self, reply, *, status=200):
        return expect(self.post(f"/api/decisions/{reply['decision_id']}/undo"), status)

    def remove(self, write_reply, *, status=200):
        return expect(self.delete(f"/api/memories/{write_reply['memory']['id']}"), status)

    def restore(self, write_reply, *, status=200):
        return expect(self.post(f"/api/memories/{write_reply['memory']['id']}/restore"), status)

    def erase(self, write_reply, *, status=200):
        return expect(self.post(f"/api/memories/{write_reply['memory']['id']}/erase"), status)

    def check(self, content, agent="bot", **fields):
        return expect(self.post("/api/check", {"content": content, "agent": agent, **fields}), 200)

    def roll_back(self, **selection):
        return expect(self.post("/api/rollbacks", selection), 200)

    def actions(self, write_reply):
        """What its history shows, as (action, agent)."""
        decisions = self.read(f"memories/{write_reply['memory']['id']}/history")["decisions"]
        return [(decision["action"], decision["actor"]["agent"]) for decision in decisions]

    def clash(self, subject="deadline", old="Friday", new="Monday", **fields):
        """A held write under `human_in_loop`: the two replies and their conflict."""
        self.set_policy("human_in_loop")
        first = self.write(f"{subject} is {old}", "planner-bot", **fields)
        second = self.write(f"{subject} is {new}", "executor-bot", status=409, **fields)
        return first, second, second["conflicts"][0]

    def flag(self, *contents, **fields):
        """Write under `flag_for_review` and let the worker catch up."""
        self.set_policy("flag_for_review")
        replies = [self.write(content, **fields) for content in contents]
        run_due_checks()
        return replies


class Team:
    def __init__(self, name):
        self.organisation = create_organisation(name=name)
        self.system = Actor.system(self.organisation)
        self.api = self.key("admin")

    def key(self, role="agent", **pins):
        return Api(create_key(actor=self.system, name=f"{role} key", role=role, **pins)[1])

    def member(self, role, name=None):
        email = f"{name or role}@{self.organisation.name.lower()}.example"
        if member := self.organisation.memberships.filter(user__email=email).first():
            return member
        return self.organisation.memberships.create(user=set_password(email=email, password=PASSWORD), role=role)

    def client(self, role, name=None):
        """A test client that is signed in to the dashboard."""
        client = Client()
        client.force_login(self.member(role, name).user)
        return client
