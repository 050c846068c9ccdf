from uuid import UUID

from accounts.actors import Actor
from common.errors import WrongState
from common.lookups import find
from conflicts.models import Conflict
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.triage.trust import pause_distrusted_rules
from memories.models import Action, Decision
from memories.services import decision_log, reversal


def undo_decision(*, actor: Actor, decision_id: UUID | str, note: str = "") -> Decision:
    """Revert a decision together with its automatic follow-ups. An undo can be undone in turn."""
    actor.require_reviewer("undo decisions")
    with decision_log.locked(actor.organisation):
        decision = find(actor.organisation.decisions.all(), decision_id)
        if decision.is_final:
            raise WrongState("Erasure and expiry cannot be undone. An expired memory can be restored instead.")
        if undo := decision.undone_by:
            raise WrongState(f"This was already undone, by {undo}.", decision_id=undo.pk)
        reversion = reversal.plan_whole(reversal.with_follow_ups(decision))
        undo = reversal.apply(reversion, actor=actor, action=Action.UNDO, note=note)
        apply_effects(undo, also_check=reversion.to_judge_again)
        pause_distrusted_rules(Conflict.objects.filter(rulings__decision__in=reversion.decisions))
    return undo
