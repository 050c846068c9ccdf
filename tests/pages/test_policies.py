import pytest

from policies.models import Policy
from tests.support.pages import fields_of, text_of

URL = "https://me:secret@hooks.example/held"


def stored():
    return {policy.workflow: (policy.name, policy.webhook_url) for policy in Policy.objects.all()}


def test_adding_a_policy_never_replaces_one(api, admin):
    api.set_policy("human_in_loop", workflow="launch", webhook_url=URL)
    fields = fields_of(admin.get("/policies/edit?new"), 'id="policy"') | {"workflow": "launch"}
    assert "Nothing was saved" in text_of(admin.post("/policies/edit?new", fields))
    assert stored() == {"launch": ("human_in_loop", URL)}


@pytest.mark.parametrize(("address", "form"), [("/conflicts", "flag_for_review"), ("/policies/edit", 'id="policy"')])
def test_an_old_page_does_not_replace_a_newer_policy(api, admin, address, form):
    api.set_policy("ignore", webhook_url=URL)

    def save(page):
        return admin.post("/policies/edit", fields_of(page, form) | {"rule": "flag_for_review"})

    old_page = admin.get(address)
    api.set_policy("human_in_loop", webhook_url=URL)
    assert "“Human in the loop”" in text_of(save(old_page))
    assert stored() == {"": ("human_in_loop", URL)}

    api.set_policy("ignore", webhook_url=URL)
    save(admin.get(address))
    assert stored() == {"": ("flag_for_review", URL)}


def test_saving_an_inherited_policy_as_it_is_changes_nothing(api, admin):
    api.set_policy("human_in_loop", webhook_url=URL)
    address = "/policies/edit?workflow=launch"
    admin.post(address, fields_of(admin.get(address), 'id="policy"'))
    assert stored() == {"": ("human_in_loop", URL), "launch": ("human_in_loop", URL)}
    api.set_policy("flag_for_review", workflow="audit", webhook_url=URL)
    assert text_of(admin.get("/policies")).count("notifies") == 2


@pytest.mark.parametrize(
    ("policies", "written_to", "warning"),
    [
        ({"unused": "human_in_loop"}, [], "Nothing is being checked"),
        ({"unused": "human_in_loop"}, ["", "sales"], "Nothing is being checked"),
        (
            {"launch": "human_in_loop"},
            ["launch", "sales"],
            "Some writes are not checked. The policy is “Ignore” for recent writes to sales.",
        ),
        ({"launch": "human_in_loop"}, ["launch"], ""),
        ({"": "human_in_loop", "scratch": "ignore"}, ["scratch", "sales"], ""),
        ({"": "human_in_loop", "scratch": "ignore"}, ["scratch"], "Nothing is being checked"),
    ],
)
def test_the_warning_follows_where_writes_go(api, admin, policies, written_to, warning):
    for workflow, policy in policies.items():
        api.set_policy(policy, workflow=workflow)
    for number, workflow in enumerate(written_to):
        api.write(f"thing {number} is new", workflow=workflow)
    page = text_of(admin.get("/conflicts"))
    assert (warning in page, "“Ignore”" in page) == (True, bool(warning))
