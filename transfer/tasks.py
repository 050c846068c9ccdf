from common.broker import sweep
from transfer.services import previews, turns


@sweep(seconds=15)
def run_due_imports() -> None:
    turns.run_due_imports()


@sweep(seconds=60)
def discard_stale_previews() -> None:
    previews.discard_stale()
