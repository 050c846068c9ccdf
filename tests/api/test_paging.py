from conflicts.models import Conflict
from memories.models import Memory
from tests.support.team import expect


def test_rows_that_tie_come_once_each(api, team):
    memories = Memory.objects.bulk_create(
        Memory(organisation=team.organisation, agent="bot", content=f"m{number}") for number in range(56)
    )
    pairs = [(old, new) for place, old in enumerate(memories) for new in memories[:place]]
    Conflict.objects.bulk_create(
        Conflict(
            organisation=team.organisation,
            number=number,
            old=old,
            new=new,
            severity="low",
            probability=0,
            recommendation="keep_new",
        )
        for number, (old, new) in enumerate(pairs, start=1)
    )

    numbers, address = [], "/api/conflicts?sort=readers&limit=500"
    while address and len(numbers) <= len(pairs):
        page = expect(api.get(address), 200)
        numbers, address = numbers + [conflict["number"] for conflict in page["results"]], page["next"]

    assert (numbers, address) == (list(range(1540, 0, -1)), None)


def test_a_cursor_serves_only_the_list_that_gave_it(api):
    for text in ("a", "b"):
        api.write(text)
    following = api.read("memories", limit=1)["next"]
    assert [memory["content"] for memory in expect(api.get(following), 200)["results"]] == ["a"]
    assert "cursor" in expect(api.get(following.replace("memories", "decisions")), 400)["error"]
