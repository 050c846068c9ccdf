from collections.abc import Callable, Collection, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Count, QuerySet

from accounts.actors import Actor
from accounts.models import Organisation
from accounts.services.audit import audit
from common.credentials import restore_credentials
from common.errors import WrongState
from common.links import require_http_url
from common.lookups import find
from memories.services import decision_log
from policies.behaviours import PolicyName
from policies.models import Policy, TriageRule
from policies.triage import Triage
from webhooks.models import MAX_URL_LENGTH

# Some teams start a workflow for every run.
LISTED_WORKFLOWS = 50


def own_policies(organisation: Organisation, *, among: Collection[str] | None = None) -> dict[str, Policy]:
    """The policies that are set, by workflow. The organisation's ("") is always there, if only as `ignore`."""
    stored = organisation.policies.all() if among is None else organisation.policies.filter(workflow__in=among)
    own = {policy.workflow: policy for policy in stored}
    return own if "" in own else own | {"": Policy(organisation=organisation, name=PolicyName.IGNORE)}


def policy_for(organisation: Organisation, workflow: str) -> Policy:
    """The workflow's policy, else the organisation's."""
    own = own_policies(organisation, among={workflow, ""})
    return own.get(workflow, own[""])


def triage_for(organisation: Organisation, workflow: str) -> Triage:
    return Triage.of(policy_for(organisation, workflow), organisation.triage_rules.in_force())


def triage_by_workflow(organisation: Organisation, rules: Sequence[TriageRule]) -> Callable[[str], Triage]:
    """As `triage_for`, with these rules, for replaying the writes of many workflows."""
    own = own_policies(organisation)
    return lambda workflow: Triage.of(own.get(workflow, own[""]), rules)


def list_policies(actor: Actor) -> QuerySet[Policy]:
    actor.require_staff("read policies")
    return actor.organisation.policies.order_by("workflow")


@transaction.atomic
def set_policy(*, actor: Actor, name: str, workflow: str = "", webhook_url: str = "") -> Policy:
    actor.require_admin("change policies")
    if webhook_url:
        require_http_url("webhook_url", webhook_url)
        urls = dict(actor.organisation.policies.exclude(webhook_url="").values_list("workflow", "webhook_url"))
        webhook_url = restore_credentials(
            "webhook_url", webhook_url, present=urls.get(workflow, ""), others=urls.values(), max_length=MAX_URL_LENGTH
        )
    policy, _ = actor.organisation.policies.update_or_create(
        workflow=workflow, defaults={"name": name, "webhook_url": webhook_url}
    )
    audit(actor, "policy.set", f"Set the policy of {policy.subject} to {name}.")
    return policy


def replace_policy(*, actor: Actor, version: str, name: str, workflow: str = "", webhook_url: str = "") -> Policy:
    """As `set_policy`, but only in place of the version that the admin has seen."""
    actor.require_admin("change policies")
    with decision_log.locked(actor.organisation):
        policy = actor.organisation.policies.filter(workflow=workflow).first()
        if policy and policy.version != version:
            raise WrongState(
                f"Nothing was saved, because {policy.subject} has a policy that this page did not show: "
                f"“{policy.get_name_display()}”. Change it from the list of policies."
            )
        return set_policy(actor=actor, name=name, workflow=workflow, webhook_url=webhook_url)


@transaction.atomic
def delete_policy(*, actor: Actor, policy_id: UUID | str) -> None:
    actor.require_admin("change policies")
    policy = find(list_policies(actor), policy_id)
    audit(actor, "policy.deleted", f"Deleted the {policy.name} policy of {policy.subject}.")
    policy.delete()


def notified_urls(organisation: Organisation) -> set[str]:
    return {policy.webhook_url for policy in organisation.policies.all() if policy.notifies}


def policies_in_force(actor: Actor) -> dict[str, Policy]:
    """The organisation ("") and each workflow, with the policy that governs it."""
    actor.require_staff("read policies")
    own = own_policies(actor.organisation)
    busiest = actor.organisation.memories.values("workflow").annotate(size=Count("*")).order_by("-size")
    workflows = {*own, *busiest.values_list("workflow", flat=True)[:LISTED_WORKFLOWS]}
    return {workflow: own.get(workflow, own[""]) for workflow in sorted(workflows)}
