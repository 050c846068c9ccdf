"""The folder where an installation keeps its data, its secrets and the address of its running stack."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls) -> "Home":
        chosen = os.environ.get("TIEBREAK_HOME")
        return cls(Path(chosen).expanduser().resolve() if chosen else platformdirs.user_data_path("tiebreak"))

    def folder(self, name: str) -> Path:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.path / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def secret(self, name: str) -> str:
        """A random value, made on first use."""
        path = self.folder("secrets") / name
        if not path.exists():
            # Linking a finished file into place gives racing processes the same value.
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                path.hardlink_to(draft.name)
        return path.read_text()

    @property
    def _stack_file(self) -> Path:
        return self.path / "secrets" / "stack.json"

    def running_stack(self) -> dict[str, str]:
        """The environment variables that lead to the stack of `tiebreak up`; empty when it is stopped."""
        try:
            return json.loads(self._stack_file.read_text())
        except FileNotFoundError:
            return {}

    def announce_stack(self, variables: dict[str, str]) -> None:
        draft = self.folder("secrets") / "stack.draft"
        draft.write_text(json.dumps(variables))
        draft.replace(self._stack_file)

    def retract_stack(self) -> None:
        self._stack_file.unlink(missing_ok=True)
