"""Checks streams and counts their labels: the files that are named, or else all."""

import sys
from collections import Counter
from pathlib import Path

from training.streams import FOLDER, read_stream

for path in map(Path, sys.argv[1:] or sorted(FOLDER.glob("*/*.txt"))):
    entries = read_stream(path)
    labels = [label for entry in entries for label in entry.labels]
    counts = Counter(label.relation for label in labels)
    counts["partial"] = sum(bool(label.disputed_span) for label in labels)
    print(f"{path.stem}: {len(entries)} entries;", ", ".join(f"{n} {name}" for name, n in sorted(counts.items())))
