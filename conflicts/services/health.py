from conflicts.judges import current_judge
from memories.services import vectors


def load_models() -> None:
    vectors.embedder()
    current_judge().prepare()
