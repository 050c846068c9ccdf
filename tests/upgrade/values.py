"""Finds what has gone from a recorded value, or changed in it. An extra key is no difference."""

from difflib import ndiff
from operator import itemgetter


def lost(old, new, where):
    """Yields each difference as `place: what happened`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from lost(old[key], new[key], f"{where}/{key}")
            else:
                yield f"{where}/{key}: is gone"
    elif isinstance(old, list) and isinstance(new, list):
        yield from _lost_items(old, new, where)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{where}: was {old!r:.200}, is {new!r:.200}"


def _lost_items(old, new, where):
    old, new = _by_name(old), _by_name(new)
    yield from lost(old, new, where)
    yield from (f"{where}/{name}: is new" for name in new if name not in old)
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield f"{where}: has another order"


def _by_name(items):
    """By id where they have one, so that one item more or less does not shift the rest."""
    by_id = {str(item.get("id")): item for item in items if isinstance(item, dict) and item.get("id")}
    return by_id if len(by_id) == len(items) else {str(place): item for place, item in enumerate(items)}


def lost_from_reply(exchange, reply, *, ignoring=()):
    """Recall is compared as a set of memories: its scores and their order are free to improve."""
    old, new = (_without(each, ignoring, ranked=exchange["ranked"]) for each in (exchange["reply"], reply))
    lines = ndiff(old.pop("text", "").splitlines(), new.get("text", "").splitlines())
    yield from (f"{exchange['name']}: lost the line {line[2:]!r}" for line in lines if line.startswith("- "))
    yield from lost(old, new, exchange["name"])


def _without(value, keys, *, ranked):
    if isinstance(value, dict):
        kept = {key: _without(item, keys, ranked=ranked) for key, item in value.items() if key not in keys}
        return kept | {"score": isinstance(value["score"], int | float)} if ranked and "score" in value else kept
    if isinstance(value, list):
        items = [_without(item, keys, ranked=ranked) for item in value]
        are_hits = ranked and all(isinstance(item, dict) and "id" in item for item in items)
        return sorted(items, key=itemgetter("id")) if are_hits else items
    return value
