from memories.models import Memory


def forget(memory: Memory) -> None:
    """Called in the transaction that erases `memory`."""
