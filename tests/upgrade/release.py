"""The files that the recorder makes of a release."""

import gzip
import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

FOLDER = Path(__file__).parent / "releases"


@dataclass(frozen=True)
class Release:
    name: str

    def read(self, file):
        data = (FOLDER / self.name / file).read_bytes()
        return gzip.decompress(data) if file.endswith(".gz") else data

    def load(self, file):
        return json.loads(self.read(file))

    def write(self, file, data):
        (FOLDER / self.name).mkdir(parents=True, exist_ok=True)
        (FOLDER / self.name / file).write_bytes(gzip.compress(data, mtime=0) if file.endswith(".gz") else data)

    def save(self, file, value):
        self.write(file, f"{json.dumps(value, indent=1)}\n".encode())

    @property
    def known(self):
        """What its users would have kept: keys, passwords, links, ids and the requests that they might retry."""
        return self.load("known.json")

    @property
    def recorded_at(self):
        return datetime.fromisoformat(self.known["recorded_at"])


RELEASES = [Release(folder.name) for folder in sorted(FOLDER.glob("*/"))]
