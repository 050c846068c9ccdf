"""The queries and the functions in `memories.access` give the same answers."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import product

from memories import access
from memories.models import Memory

AGENTS, USERS, WORKFLOWS = ["ann", "bob"], ["", "cai", "dee"], ["", "launch", "sales"]
MAY, JUNE, JULY = (datetime(2020, month, 1, tzinfo=UTC) for month in (5, 6, 7))


def store(team, **choices):
    """A memory for each combination."""
    rows = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
    memories = (Memory(organisation=team.organisation, content="x", **row) for row in rows)
    return Memory.objects.bulk_create(memory for memory in memories if not memory.period.is_empty)


def found(condition):
    return set(Memory.objects.filter(condition))


def test_who_may_read(team):
    memories = store(team, agent=AGENTS, scope=["team", "private"], workflow=WORKFLOWS, user_id=USERS)

    for agent, is_agent, user, workflow in product(["", "ann"], [False, True], ["", "cai"], ["", "launch"]):
        reader = replace(team.system, agent=agent, acts_as_agent=is_agent, end_user=user, workflow=workflow)
        readable = found(access.readable_by(reader))
        assert readable == {memory for memory in memories if access.may_read(reader, memory)}
        assert {memory.user_id for memory in readable} == ({"", user} if is_agent or user else set(USERS))
        assert {memory.workflow for memory in readable} == ({"", workflow} if workflow else set(WORKFLOWS))
        assert access.reads_everything(reader) == (readable == set(memories))
        assert found(access.handed_to_agents(reader)) <= {m for m in readable if m.user_id in ("", user)}


def test_which_memories_meet(team):
    memories = store(team, agent=AGENTS, scope=["team", "private"], workflow=WORKFLOWS, user_id=USERS[:2])
    memories += store(team, agent=["ann"], user_id=["dee"], valid_from=[None, MAY, JUNE], valid_to=[None, JUNE, JULY])

    for memory in memories:
        met, paired = found(access.met_by(memory)), found(access.recalled_with(memory))
        assert met == {other for other in memories if access.meets(memory, other)}
        assert found(access.in_place_of(memory)) <= met <= paired
        assert {other.user_id for other in paired} == {memory.user_id}
        assert memory not in paired
        assert [other for other in paired if (memory.valid_to, other.valid_from) == (JUNE, JUNE)] == []
