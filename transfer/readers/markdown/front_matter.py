"""The keys at the top of a Markdown file, which hold for every memory in it."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

import yaml

from common.errors import TooLarge
from transfer.readers.columns import field_of, is_empty, plain
from transfer.readers.markdown.labels import NAMES_PROHIBITIONS, label_text

# Each of the file's rows gets a copy.
MAX_CHARACTERS = 16_000
KEY = r"""["']?(?P<key>\w[\w -]{0,99}?)["']?[ \t]*:"""
ENTRY = re.compile(rf"""^{KEY}(?P<value>.*(?:\n(?![\w"']).*)*)""", re.MULTILINE)
OPENING = re.compile(
    rf"(?:\s*+<!--(?>(?s:.*?)-->))*+\s*+(?P<dashes>---)[ \t]*\n(?:(?:#.*)?\n)*+[ \t]*{KEY}(?P<value>.*)"
)
# Cursor's, Claude Code's and Copilot's names for the files that a rule is about.
PATTERN_KEYS = ("globs", "paths", "applyto")
EVERY_FILE = ("", "*", "**", "**/*")


@dataclass(frozen=True)
class FrontMatter:
    cells: dict[str, Any]
    title: str
    description: str
    prohibition: str
    """The description, if it says that the file lists what not to do."""
    applies_to: str


class _Loader(yaml.BaseLoader):
    """Every value is text, and an alias, which could multiply a value without bound, finds no anchor."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.anchors = {}
        return super().compose_node(parent, index)


def start_of_front_matter(document: str) -> int | None:
    """Where it begins, if there is any. Dashes at the top may be only a rule, as over “Never:” and its list."""
    if not (opening := OPENING.match(document)):
        return None
    start, key = opening.start("dashes"), opening["key"]
    block = document[start : start + MAX_CHARACTERS].partition("\n")[2].partition("\n---")[0]
    names_a_field = any(field_of(entry["key"]) for entry in ENTRY.finditer(textwrap.dedent(block)))
    looks_like_key = " " not in key and (key[0].islower() or opening["value"].strip())
    return start if names_a_field or looks_like_key else None


def read(text: str) -> FrontMatter:
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"The front matter is longer than {MAX_CHARACTERS:,} characters.")
    entries = {entry["key"]: _value(entry["value"]) for entry in ENTRY.finditer(textwrap.dedent(text))}
    entries = {key: value for key, value in entries.items() if not is_empty(value)}
    cells = {key: value for key, value in entries.items() if field_of(key) not in (None, "content", "metadata")}
    metadata = {key: value for key, value in entries.items() if key not in cells}
    named = {plain(key): value for key, value in metadata.items()}
    description = str(named.get("description", "")).strip()
    return FrontMatter(
        cells=cells | {"metadata": metadata},
        title=label_text(str(named.get("title") or named.get("name") or "")),
        description=description,
        prohibition=label_text(description) if NAMES_PROHIBITIONS.search(description) else "",
        applies_to=_applies_to(named),
    )


def _value(text: str) -> Any:
    """Each key is read by itself, because `globs: *.ts` and `description: Note: this` are common and are not YAML."""
    try:
        return yaml.load(f"key:{text}", _Loader)["key"]
    except (yaml.YAMLError, RecursionError, TypeError):
        return text.strip()


def _applies_to(named: dict[str, Any]) -> str:
    patterns = next((named[key] for key in PATTERN_KEYS if key in named), "")
    text = ", ".join(map(str, patterns)) if isinstance(patterns, list) else str(patterns)
    return "" if text in EVERY_FILE or str(named.get("alwaysapply")).lower() == "true" else f"For {text}"
