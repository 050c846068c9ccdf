"""Destroys the text of a memory, or all that is known of an end user. This is final."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from accounts.actors import Actor
from accounts.services.audit import audit
from accounts.services.keys import revoke_keys_pinned_to
from common.errors import Invalid, WrongState
from conflicts.models import Conflict, Receipt
from conflicts.services.detection.idempotency import forget_requests
from conflicts.services.effects.decisions import apply_effects
from conflicts.services.lifecycle import get_memory
from conflicts.services.summaries import daily
from memories.models import Action, Decision, Embedding, FileEntry, Memory, Note, Repeat, Status, Word
from memories.services import decision_log
from webhooks.services import outbox


def erase_memory(*, actor: Actor, memory_id: UUID | str) -> Decision:
    actor.require_admin("erase memories")
    with decision_log.locked(actor.organisation):
        memory = get_memory(actor, memory_id)
        if memory.is_erased:
            raise WrongState("This memory is already erased.")
        decision = _erase(actor, [memory])
        _erase_quotations([memory])
        actor.organisation.imports.discard_quotations()
    return decision


def erase_user(*, actor: Actor, user_id: str) -> Decision | None:
    """Erase a user's memories and id, and revoke the keys pinned to them. None if no memory was left to erase."""
    actor.require_admin("erase memories")
    if not user_id:
        raise Invalid.field("user_id", "Name the user to erase.")
    organisation = actor.organisation
    with decision_log.locked(organisation):
        theirs = organisation.memories.filter(user_id=user_id)
        memories = list(theirs)
        # First, so that the events and notices of the erasure itself do not name them.
        theirs.update(user_id="", had_user=True)
        for memory in memories:
            memory.user_id, memory.had_user = "", True
        unerased = [memory for memory in memories if not memory.is_erased]
        decision = _erase(actor, unerased) if unerased else None
        _erase_quotations(memories)
        organisation.imports.discard_quotations()
        organisation.summaries.filter(user_id=user_id).delete()
        organisation.scans.filter(user_id=user_id).delete()
        revoke_keys_pinned_to(actor=actor, user_id=user_id)
        if memories:
            audit(actor, "user.erased", f"Erased an end user, with {len(memories):,} of their memories.")
    return decision


def _erase(actor: Actor, memories: Collection[Memory]) -> Decision:
    states = {memory: replace(memory.state, status=Status.ERASED) for memory in memories}
    decision = decision_log.apply(actor=actor, action=Action.ERASE, states=states)
    apply_effects(decision)
    return decision


def _erase_quotations(memories: Collection[Memory]) -> None:
    """Delete or blank everything that quotes these memories or was computed from them."""
    ids = [memory.pk for memory in memories]
    Embedding.objects.filter(memory__in=ids).delete()
    Word.objects.filter(memory__in=ids).delete()
    FileEntry.objects.filter(memory__in=ids).delete()
    Repeat.objects.filter(memory__in=ids).update(fact_key="")
    Note.objects.filter(decision__changes__memory__in=ids).delete()
    # Each item of a bulk action has a copy of the one note.
    bulk_actions = Decision.objects.filter(action=Action.BULK, follow_ups__changes__memory__in=ids)
    Note.objects.filter(decision__cause__in=bulk_actions).delete()
    Conflict.objects.involving(memories).update(
        title="One side was erased", description="", reason="", merge_text="", old_span="", new_span=""
    )
    forget_requests(Receipt.objects.filter(memory__in=ids))
    outbox.redact(ids)
    daily.forget_prose_about(ids)
