"""The queries and the functions in `memories.access` give the same answers."""

from itertools import product

from memories import access
from memories.models import Memory


def test_each_query_agrees_with_its_function(team):
    memories = Memory.objects.bulk_create(
        Memory(organisation=team.organisation, content="x", agent=agent, scope=scope, workflow=workflow)
        for agent, scope, workflow in product(["ann", "bob"], ["team", "private"], ["", "launch", "sales"])
    )

    def found(condition):
        return set(Memory.objects.filter(condition))

    for memory in memories:
        reader = team.system.as_agent(memory.agent)
        assert found(access.readable_by(reader)) == {other for other in memories if access.may_read(reader, other)}
        assert found(access.met_by(memory)) == {other for other in memories if access.meets(memory, other)}
        assert found(access.met_by(memory)) <= found(access.recalled_with(memory)) < set(memories)
