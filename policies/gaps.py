"""Whether the writes that really arrive are being checked."""

from dataclasses import dataclass

from accounts.models import Organisation
from policies.models import Policy
from policies.services import own_policies

RECENT_WRITES = 200


@dataclass(frozen=True)
class Gap:
    workflows: list[str]
    """Where recent writes went unchecked. The empty name is for those with no workflow."""
    is_total: bool
    ignoring_default: Policy | None
    """The organisation's policy, if changing it would narrow the gap."""


def gap_in_checks(organisation: Organisation) -> Gap | None:
    """Where recent writes went unchecked. A workflow's own `ignore` is no gap, unless all writes go there."""
    own = own_policies(organisation)
    default = own.pop("")
    if all(policy.behaviour.checks_writes for policy in (default, *own.values())):
        return None
    recent = set(organisation.memories.order_by("-created_at").values_list("workflow", flat=True)[:RECENT_WRITES])
    recent = recent or {""}
    unchecked = {workflow for workflow in recent if not own.get(workflow, default).behaviour.checks_writes}
    overlooked = unchecked - own.keys()
    if unchecked != recent and not overlooked:
        return None
    return Gap(sorted(overlooked or unchecked), unchecked == recent, default if overlooked else None)
