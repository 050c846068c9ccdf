"""Two days in the life of an organisation, which leave one of everything in its database."""

import json
from dataclasses import replace
from datetime import timedelta
from itertools import cycle
from urllib.parse import urlsplit

from django.test import Client

from conflicts.judges import build_judge
from conflicts.judges.base import JudgeError, UnsupportedLanguage
from memories.models import MemoryType, Provenance
from tests.support.judge import ScriptedJudge
from tests.support.receiver import deliver_due
from tests.support.team import PASSWORD, Api, expect
from tests.upgrade.product import answers_to, finish_work, tasks, tiebreak, upload
from webhooks.models import Event

# Each workflow has a policy of its own.
POLICIES = {
    "notes": "ignore",
    "triage": "flag_for_review",
    "launch": "human_in_loop",
    "ops": "timestamp_wins",
    "plan": "planner_wins",
}
LONG_FACT_KEY = "customers/" + "0123456789" * 7


class Judge(ScriptedJudge):
    """The scripted judge, with `twist` laid over what it finds."""

    twist = {}

    def compare(self, new, candidates):
        verdict = super().compare(new, candidates)
        return replace(verdict, findings=[replace(finding, **self.twist) for finding in verdict.findings])


class Story:
    def __init__(self, clock, receiver):
        self.clock, self.receiver, self.judge = clock, receiver, build_judge()
        self.known = {"password": PASSWORD, "keys": {}, "ids": {}, "retries": {}}
        self.ids = self.known["ids"]
        self.types, self.provenances = cycle(MemoryType.values), cycle(Provenance.values)

    def tell(self):
        for scene in (
            self.people, self.keys, self.policies, self.rulings, self.several_at_once, self.undoing, self.expiry,
            self.repeats, self.agentmem, self.memanto, self.imports, self.webhooks, self.scans, self.unfinished_work,
        ):  # fmt: skip
            scene()
            self.clock.skip(minutes=1)

    def post(self, path, api=None, **body):
        return expect((api or self.api).post(path if path.startswith("/") else f"/api/{path}", body), 200, 201, 202)

    def say(self, content, workflow=None, agent="planner-bot", **fields):
        fields = {"type": next(self.types), "provenance": next(self.provenances), **fields}
        return self.api.write(content, agent, workflow=workflow, **fields)

    def clash(self, subject, old, new, workflow="launch", **twist):
        """The two replies, and their conflict."""
        self.judge.twist = twist
        first = self.say(f"{subject} is {old}", workflow)
        is_held = workflow == "launch" and "severity" not in twist
        second = self.say(f"{subject} is {new}", workflow, "executor-bot", status=409 if is_held else 201)
        finish_work()
        self.judge.twist = {}
        return first, second, self.api.list("conflicts", memory=second["memory"]["id"])[0]

    def later(self, **span):
        return (self.clock.now() + timedelta(**span)).isoformat()

    def people(self):
        for name, organisation in {"admin": "Acme", "outsider": "Rival"}.items():
            self.known["keys"][name] = json.loads(tiebreak("org", "create", organisation, "--json"))["api_key"]
        self.api = Api(self.known["keys"]["admin"])
        Api(self.known["keys"]["outsider"]).write("the rival's plan is secret")
        for role in ("admin", "viewer", "reviewer"):
            self.browser = Client()
            link = self.post("invitations", email=f"{role}@acme.example", role=role)["url"]
            assert self.browser.post(urlsplit(link).path, {"password": PASSWORD}).status_code == 302
        self.known["email"] = "reviewer@acme.example"
        self.known["cookies"] = {"sessionid": self.browser.cookies["sessionid"].value}
        self.known["invitation"] = urlsplit(
            self.post("invitations", email="new@acme.example", role="viewer")["url"]
        ).path
        Client().post("/sign-in", {"email": "viewer@acme.example", "password": "not the password"})

    def keys(self):
        for name, fields in {
            "reviewer": {"role": "reviewer"},
            "ann": {"role": "agent", "agent": "ann", "agent_role": "planner"},
            "executors": {"role": "agent", "agent_role": "executor"},
            "revoked": {"role": "agent", "agent_role": "observer"},
        }.items():
            key = self.post("keys", name=name, **fields)
            self.known["keys"][name] = key["key"]
        expect(self.api.delete(f"/api/keys/{key['id']}"), 200)

    def policies(self):
        self.api.set_policy("ignore")
        for workflow, policy in POLICIES.items():
            self.api.set_policy(policy, workflow=workflow)
        self.say(
            'The café opens at 7 ☕\n\t"שלום" \\N <b>it\'s</b>', tags=["a,b", "é"], confidence=0.35, role="observer"
        )
        self.say(" ".join(f"Part {part} of the handbook covers {'this and that, ' * 12}and more." for part in (1, 2)))

        self.say("the region is Dublin", "ops", source="crm")
        self.post("recall", query="region", agent="reader", workflow="ops", limit=1)
        self.known["earlier"] = self.later()
        self.ids["policy_win"] = self.say("the region is Paris", "ops", "sync-bot")["decision_id"]
        self.say("the region is Oslo", "ops", stated_at=self.later(days=-30))
        self.say("the budget is 10k", "plan", role="planner")
        self.say("the budget is 20k", "plan", "executor-bot", role="executor", status=409)

        # Its check fails, and the retry releases it.
        self.judge.failure = JudgeError()
        self.say("the caterer is Mario", "launch", status=409)
        self.judge.failure = UnsupportedLanguage()
        self.say("la salle ferme à minuit", "launch")
        self.judge.reset()
        finish_work()

    def rulings(self):
        old, _, conflict = self.clash("the deadline", "Friday", "Monday", kind="update")
        self.post("recall", query="deadline", agent="reader", workflow="launch", limit=1)
        self.browser.post(f"/conflicts/{conflict['id']}", {"action": "keep_new", "note": "The client moved it."})
        self.ids["undoable"] = self.api.read(f"conflicts/{conflict['id']}")["resolution"]["decision_id"]
        self.ids["beaten"] = old["memory"]["id"]
        reviewer = Api(self.known["keys"]["reviewer"])
        reviewer.resolve(self.clash("the venue", "Rome", "Bern", recommendation="keep_old")[2], "keep_old")
        reviewer.resolve(self.clash("the host", "Ada", "Bo", kind="conflict")[2], "keep_both", not_a_conflict=True)
        reviewer.resolve(self.clash("the logo", "red", "blue", recommendation="remove_both")[2], "remove_both")
        merge = {"recommendation": "merge", "merge_text": "the menu is fish and rice"}
        reviewer.resolve(
            self.clash("the menu", "fish", "rice", **merge)[2], "manual", manual_content=merge["merge_text"]
        )

        _, held, conflict = self.clash("the price", "5", "6")
        self.ids |= {"open_conflict": conflict["id"], "held": held["memory"]["id"]}
        self.api.remove(self.clash("the tea", "maybe green", "black", "triage")[0])

    def several_at_once(self):
        versions = [self.say(f"the port is {port}", "triage")["memory"]["id"] for port in (80, 81, 82)]
        finish_work()
        self.post("conflicts/keep-one", keep=versions[0], retire=versions[1:])
        conflicts = [
            self.clash("the owner", "Cy", "Di", "triage")[2],
            self.clash("the build", "green", "passing", "triage", kind="duplicate", severity="low")[2],
        ]
        self.post("conflicts/bulk", ids=[conflict["id"] for conflict in conflicts], action="keep_new", note="Both.")

    def undoing(self):
        old, _, conflict = self.clash("the speaker", "Eve", "Fay")
        self.api.undo(self.api.undo(self.api.resolve(conflict, "keep_new")))
        self.api.restore(old)
        self.api.undo(self.api.resolve(self.clash("the theme", "dark", "light")[2], "keep_new"))

        self.say("the cache is warm", "ops")
        self.say("the cache is cold", "ops", "faulty-bot")
        self.post("rollbacks", agent="faulty-bot", note="A bad deploy.")

        secret, _, _ = self.clash("the door code", "1234", "5678", "triage")
        self.api.erase(secret)
        finish_work()

    def expiry(self):
        self.say("the offer is open", expires_at=self.later(hours=1))
        self.say("the price is 7", "launch", "executor-bot", expires_at=self.later(hours=1), status=409)
        lapsed = self.say("the badge is valid", expires_at=self.later(hours=1))
        self.clock.skip(days=1)
        tasks()["conflicts.tasks.expire_due_memories"]()
        assert self.api.restore(lapsed)["expires_at"] is None

    def repeats(self):
        self.ids["repeated"] = self.say("the lease is signed", expires_at=self.later(days=1))["memory"]["id"]
        self.clock.skip(minutes=5)
        self.say("the lease is signed", expires_at=self.later(days=30), status=200)
        self.say("the desk is 5", supersedes=self.say("the desk is 4")["memory"]["id"])

        write = {"content": "the invoice is paid", "agent": "billing-bot", "tags": ["money"], "confidence": 1}
        write |= {"stated_at": self.later(hours=-1), "expires_at": self.later(days=60), "type": "event"}
        blocked = {"content": "the price is 8", "agent": "billing-bot", "workflow": "launch"}
        batch = [{"content": "the refund is due", "agent": "billing-bot"}, write, blocked, {"content": ""}]
        for key, path, body in [("one", "/api/memories", write), ("many", "/api/memories/batch", {"memories": batch})]:
            self.known["retries"][key] = {"path": path, "body": body, "answers": answers_to(self.api, key, path, body)}

    def agentmem(self):
        self.known["facts"] = []
        for key, subject, scope in [("tier", "the tier", "team"), (LONG_FACT_KEY, "the contact", "private")]:
            write = {"agentId": "crm-bot", "workflowId": "crm/eu", "scope": scope, "factKey": key}
            for value in ("A", "B"):
                holder = self.post("/v1/memory/write", content=f"{subject} is {value}", **write)["writeId"]
            self.known["facts"].append({"write": write, "holder": holder})

    def memanto(self):
        key = Api(self.known["keys"]["ann"])
        self.post("/api/v2/agents", agent_id="bob", pattern="tool")
        self.post("/api/v2/agents", agent_id="cat")
        self.post("/api/v2/agents", key, agent_id="ann", pattern="project", description="Plans the launch.")
        self.known["session_token"] = self.post("/api/v2/agents/ann/activate", key)["session_token"]
        key.credentials(HTTP_X_SESSION_TOKEN=self.known["session_token"])
        for content in ("my editor is vim", "my editor is emacs", "my shell is bash", "my shell is zsh"):
            self.post("/api/v2/agents/ann/remember", key, content=content, tags=["tools"], type="preference")
        self.post("/api/v2/agents/ann/daily-summary", key)
        self.post("/api/v2/agents/ann/conflicts/resolve", key, conflict_index=0, action="expire_old")

    def imports(self):
        rows = (
            "content,date,colour\nthe printer is broken,25/04/2025,\nthe printer is fixed,26/04/2025,\n,27/04/2025,x\n"
        )
        job = upload(self.api, rows, "filename=office.csv&agent=clerk&workflow=notes&date_order=day-first")
        finish_work()
        self.ids["import"] = self.api.read(f"imports/{job['id']}")["decision_id"]
        upload(self.api, '[{"content": "broken', "filename=broken.json")
        for data in (
            "- a note",
            '{"content": "a"}\n{"content": "b"}',
            self.api.get("/api/export/memory.md").getvalue(),
        ):
            upload(self.api, data, "dry_run=true&date_order=month-first")
        self.post(f"imports/{upload(self.api, '- a note', 'filename=unwanted.md')['id']}/cancel")
        finish_work()

    def webhooks(self):
        url = self.receiver.url
        hook = self.post("webhooks", url=url, events=Event.values, overdue_after_minutes=1)
        slack = self.post("webhooks", url=f"{url}/slack", events=["memory.conflict_opened"], format="slack")
        self.api.set_policy("human_in_loop", workflow="launch", webhook_url=f"{url}/policy")
        old, new, conflict = self.clash("the band", "jazz", "folk")
        self.api.resolve(conflict, "keep_new")
        self.api.remove(new)
        self.say("the bar is open", expires_at=self.later(minutes=1))
        self.clock.skip(minutes=2)
        tasks()["conflicts.tasks.expire_due_memories"]()
        tasks()["webhooks.tasks.announce_overdue_reviews"]()
        deliver_due()

        expect(self.api.patch(f"/api/webhooks/{slack['id']}", {"active": False, "events": Event.values}), 200)
        gone = self.post("/v1/webhooks", url=f"{url}/gone", events=["memory.written"])
        self.receiver.answers(410)
        self.post(f"webhooks/{hook['id']}/ping")
        deliver_due()
        self.api.restore(old)
        tasks()["webhooks.tasks.deliver"](gone["id"])
        expect(self.api.patch(f"/api/webhooks/{hook['id']}", {"events": ["memory.deleted"]}), 200)
        self.known["webhook"] = {"id": hook["id"], "secret": self.post(f"webhooks/{hook['id']}/rotate")["secret"]}
        self.post(f"notices/{self.api.list('notices', agent='reader')[-1]['id']}/acknowledge")

    def scans(self):
        self.post("summaries")
        finish_work()
        self.say("the printer is gone", "notes")
        self.post("scans", agent="planner-bot", workflow="notes")
        self.judge.failure = JudgeError()
        for _ in range(6):
            tasks()["conflicts.tasks.run_due_scans"]()
            self.clock.skip(minutes=10)
        self.judge.reset()
        self.post(f"scans/{self.post('scans', all=True)['id']}/cancel")
        expect(self.api.put("/api/schedule", {"enabled": True, "time": "06:00", "time_zone": "Europe/Berlin"}), 200)

    def unfinished_work(self):
        self.judge.degraded = True
        self.say("the queue is empty", "ops")
        self.judge.failure = JudgeError()
        self.ids["unchecked"] = self.say("the florist is booked", "launch", status=409)["memory"]["id"]
        self.judge.reset()
        self.say("the backlog is long", "triage")
        self.api.restore({"memory": self.api.list("memories", status="removed", workflow="triage")[-1]})
        self.ids["queued_scan"] = self.post("scans", workflow="notes")["id"]
        self.ids["queued_import"] = upload(self.api, '{"content": "the lift is new"}\n', "filename=late.jsonl")["id"]
