"""MEMORY.md: what an agent or a workflow can recall, as Markdown."""

from collections.abc import Callable, Collection, Iterator
from uuid import UUID

from django.db.models import Count

from accounts.actors import Actor
from common.db import in_chunks
from common.markdown import escape, inline, join_details
from memories import access
from memories.models import Memory, MemoryQuerySet, MemoryType
from memories.reach import Scope

CHUNK = 500

Disputed = Callable[[Collection[Memory]], Collection[UUID]]


def exported_memories(actor: Actor, *, workflow: str = "") -> MemoryQuerySet:
    memories = actor.organisation.memories.filter(access.handed_to_agents(actor)).current()
    return memories.filter(access.in_workflows(workflow)) if workflow else memories


def count_by_type(memories: MemoryQuerySet) -> dict[str, int]:
    counts = dict(memories.values_list("type").annotate(count=Count("*")))
    return {type: counts[type] for type in MemoryType.values if type in counts}


def memory_markdown(*, actor: Actor, workflow: str = "", disputed: Disputed) -> Iterator[str]:
    """The text of MEMORY.md, in pieces. It carries no time of its own, so the file changes only when the store does."""
    memories = exported_memories(actor, workflow=workflow)
    counts = count_by_type(memories)
    subject = " in ".join(filter(None, [actor.agent, workflow])) or actor.organisation.name
    yield f"# Memory — {inline(subject)}\n\n> Total memories: **{sum(counts.values())}**\n"
    if counts:
        yield f"> Breakdown: {', '.join(f'{type}: {count}' for type, count in counts.items())}\n"
    for type in counts:
        yield f"\n## {'Context' if type == MemoryType.CONTEXT else f'{type.capitalize()}s'}\n"
        for chunk in in_chunks(memories.filter(type=type).order_by("created_at", "pk"), CHUNK):
            in_dispute = disputed(chunk)
            yield "".join(_entry(memory, is_disputed=memory.pk in in_dispute) for memory in chunk)


def _entry(memory: Memory, *, is_disputed: bool) -> str:
    # Quoting every line keeps a memory from posing as a section, or as another memory.
    quote = "\n".join(f"> {escape(line)}".rstrip() for line in memory.content.strip().splitlines())
    stated = f"{memory.stated_at:%Y-%m-%dT%H:%M:%SZ}"
    facts = [f"Confidence: {memory.confidence:g}", f"Stated: {stated}", f"Agent: {memory.agent}"]
    if memory.scope == Scope.PRIVATE:
        facts.append(f"Scope: {memory.scope}")
    if memory.workflow:
        facts.append(f"Workflow: {memory.workflow}")
    if memory.user_id:
        facts.append(f"About user: {memory.user_id}")
    for name, bound in (("Valid from", memory.valid_from), ("Valid to", memory.valid_to)):
        if bound:
            facts.append(f"{name}: {bound:%Y-%m-%dT%H:%M:%SZ}")
    if memory.tags:
        facts.append(f"Tags: {', '.join(memory.tags)}")
    if is_disputed:
        facts.append("Disputed: another memory contradicts this one")
    return f"\n{quote}\n\n*{join_details(facts)}*\n"
