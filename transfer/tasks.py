from common.broker import sweep
from transfer.services import turns


@sweep(seconds=15)
def run_due_imports() -> None:
    turns.run_due_imports()
