"""Two reviewers act at random on pages that they opened some time ago."""

import re
from random import Random

import pytest

from conflicts.models import Conflict, Ruling
from conflicts.services.detection.background_checks import run_due_checks
from memories.models import Decision, Memory
from tests.support.pages import fields_of

STEPS = 40
BUTTON = re.compile(r'<button[^>]* name="(action|keep|split_off|not_a_conflict)" value="([^"]*)"')


def store():
    rulings = dict(Conflict.objects.values_list("pk", "ruling"))
    return rulings, {memory.pk: memory.state.standing for memory in Memory.objects.all()}


class Tab:
    def __init__(self, browser, conflict):
        self.browser, self.path = browser, conflict.get_absolute_url()
        page = browser.get(self.path)
        self.fields, self.buttons = fields_of(page, 'id="decision"'), BUTTON.findall(page.text)
        self.shown = [stamp.partition(":")[0] for stamp in self.fields["shown"]]
        self.saw = self.present()

    def present(self):
        return set(Conflict.objects.filter(pk__in=self.shown).values_list("pk", "ruling", "old__status", "new__status"))

    def press(self, button):
        return self.browser.post(self.path, self.fields | dict([button]) | {"manual_content": "room is 99"})


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_no_decision_is_lost_or_reversed_in_silence(api, team, seed):
    random, tabs, outcomes = Random(seed), [], set()
    browsers = [team.client("reviewer", name) for name in ("ann", "bob")]
    api.add_rule("keep_new", agent="ruled")
    for step in range(STEPS):
        if step % 3 == 0:
            api.set_policy(random.choice(["flag_for_review", "flag_for_review", "human_in_loop"]))
            write = {"content": f"{random.choice(['room', 'room', 'day'])} is {step}"}
            api.post("/api/memories", write | {"agent": random.choice(["bot", "bot", "ruled"])})
            run_due_checks()
        if conflicts := list(Conflict.objects.exclude(status="obsolete").order_by("-number")[:4]):
            tabs += [tab for browser in browsers if (tab := Tab(browser, random.choice(conflicts))).buttons]
        if step % 2 and tabs:
            tab = tabs.pop(random.randrange(max(len(tabs) - 4, 0), len(tabs)))
            outcomes.add(act_on(tab, random.choice(tab.buttons)))
    assert outcomes == {"decided", "refused"}


def act_on(tab, button):
    was_stale, before, last = tab.present() != tab.saw, store(), Decision.objects.latest("number")
    by_people = set(Conflict.objects.filter(ruling__decision__actor_kind="person").values_list("ruling", flat=True))
    reply = tab.press(button)
    if reply.status_code != 302:
        assert ('role="alert"' in reply.text, store()) == (True, before)
        return "refused"
    (decision,) = Decision.objects.filter(number__gt=last.number)
    assert not was_stale
    assert decision.rulings.filter(conflict__ruling__decision=decision).exists() or decision.action == "keep_one"
    assert {str(pk) for pk in decision.rulings.values_list("conflict", flat=True)} <= set(tab.shown)
    assert Ruling.objects.filter(pk__in=by_people).count() == Conflict.objects.filter(ruling__in=by_people).count()
    return "decided"
