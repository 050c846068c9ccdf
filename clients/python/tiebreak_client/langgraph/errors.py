"""`put` returns nothing, so only an exception can say that a value was not stored. A model may read these texts."""

from tiebreak_client import ClientError, Write


class NotStored(ClientError):
    explanation = ""

    def __init__(self, write: Write) -> None:
        self.write = write
        clashes = (f"It clashes with: {text}" for text in rivals_of(write))
        super().__init__(" ".join([self.explanation, *clashes]))


class WriteHeld(NotStored):
    explanation = "Not stored yet: it is held until a reviewer decides. Do not retry it, or act on it."


class WriteRefused(NotStored):
    explanation = "Not stored: it was rejected, or another memory stands in its place. Search for what stands now."


def rivals_of(write: Write) -> list[str]:
    sides = (
        side for conflict in write.conflicts if conflict.severity == "high" for side in (conflict.old, conflict.new)
    )
    return [side.content for side in sides if side and side.id != write.memory.id]
