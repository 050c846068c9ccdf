"""The interactive walk through open conflicts."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_args

import typer
from rich.rule import Rule
from rich.text import Text

from memory_project import vocabulary
from memory_project.cli import display
from memory_project.cli.display import console, line, plain, say, warn
from memory_project.cli.support import safe
from memory_project.client import ApiError, Client

ACTIONS = {
    "1": ("keep_old", "Keep A (old)"),
    "2": ("keep_new", "Keep B (new)"),
    "3": ("keep_both", "Keep both"),
    "4": ("remove_both", "Remove both"),
    "5": ("manual", "Replace both"),
}
LABELS = dict(ACTIONS.values())
OTHER_KEYS = {
    "c": "Both true: it changed on…",
    "a": "Accept the recommendation",
    "x": "Not a conflict",
    "s": "Skip",
    "q": "Quit",
}
MENU_ROWS = ("123c", "45ax", "squ")

Conflict = dict[str, Any]


class Walk:
    def __init__(self, client: Client, conflict_ids: Iterable[str], user_id: str | None = None) -> None:
        self._client = client
        self._user = {"user_id": user_id}
        self._waiting = deque(conflict_ids)
        self._ids = list(self._waiting)
        self.resolved: list[Conflict] = []
        self.touched_memories: set[str] = set()

    def run(self) -> None:
        """Ask about each conflict until the last, `q`, Ctrl-C or the end of input. Each decision is saved at once."""
        with suppress(ImportError):
            import readline  # noqa: F401  Importing it gives prompts line editing.
        try:
            while self._waiting:
                # An earlier answer, or another reviewer, may have settled it since the list was fetched.
                conflict = self._fetch(self._waiting.popleft())
                if conflict["status"] == "open":
                    self._review(conflict)
                else:
                    say(f"{self._position(conflict)} needs no decision now: it is {conflict['status']}.", "dim")
        except (typer.Abort, KeyboardInterrupt):
            console.print()

    def _fetch(self, conflict_id: str) -> Conflict:
        return self._client.get(f"/api/conflicts/{conflict_id}", params=self._user)

    def _position(self, conflict: Conflict) -> str:
        return f"Conflict {self._ids.index(conflict['id']) + 1} of {len(self._ids)}"

    def _review(self, conflict: Conflict) -> None:
        console.print()
        console.print(Rule(line(self._position(conflict), "bold"), align="left", style="dim"))
        _show(conflict)
        self._show_consequences(conflict)
        while True:
            key = self._ask()
            if key == "s":
                return
            if key == "q":
                self._waiting.clear()
                return
            try:
                if key == "u":
                    self._undo()
                    return
                if self._decide(conflict, key):
                    return
            except ApiError as error:
                if error.status != 409:
                    raise
                warn(str(error))
                if self._fetch(conflict["id"])["status"] != "open":
                    return

    def _show_consequences(self, conflict: Conflict) -> None:
        old, new = sides = conflict["old"], conflict["new"]
        if (old["scope"], old["workflow"]) != (new["scope"], new["workflow"]):
            warn("A and B reach different agents. If the narrower wins or you replace both, it takes the wider reach.")
        held = next((side for side in sides if side["status"] == "held"), None)
        if held and conflict["severity"] == "high":
            filters = {"memory": held["id"], "status": "open", "severity": "high"} | self._user
            for other in self._client.each("/api/conflicts", **filters):
                if other["id"] != conflict["id"]:
                    say("The held write also clashes with this memory, and your choice applies to it too:", "yellow")
                    display.show_indented(display.memory_view(vocabulary.other_side(other, held)))

    def _ask(self) -> str:
        keys = {key: label for key, (_, label) in ACTIONS.items()} | OTHER_KEYS
        if self.resolved:
            keys["u"] = "Undo the last"
        console.print()
        for row in MENU_ROWS:
            entries = (Text.assemble((key, "bold cyan"), " ", keys[key]) for key in row if key in keys)
            console.print(Text("  ").join(entries))
        while (key := typer.prompt("Choose", default="s").strip().lower()) not in keys:
            warn(f"Type one of {', '.join(keys)}.")
        return key

    def _decide(self, conflict: Conflict, key: str) -> bool:
        if key == "c":
            return self._date_the_change(conflict)
        action = ACTIONS[key][0] if key in ACTIONS else _recommended(conflict) if key == "a" else "keep_both"
        if action == "manual":
            return self._replace(conflict)
        self._resolve(conflict, action=action, not_a_conflict=key == "x")
        return True

    def _date_the_change(self, conflict: Conflict) -> bool:
        say("A stops being true then, and B begins. Give a UTC day as YYYY-MM-DD, or an ISO 8601 time.", "dim")
        while changed_at := _ask_or_go_back("Changed on"):
            if self._try_to_resolve(conflict, action="keep_both", changed_at=changed_at):
                return True
        return False

    def _replace(self, conflict: Conflict) -> bool:
        suggestion = conflict["merge_text"]
        if conflict.get("merge_needs_editing"):
            suggestion = ""
            say("There is no suggested text. Write one that settles the dispute and keeps the rest.", "dim")
        elif suggestion:
            say("Suggested, and taken if you type =", "dim")
            display.show_indented(plain(suggestion))
        while content := _ask_or_go_back("Replacement"):
            if not (text := suggestion if content == "=" else content):
                warn("There is no suggested text to take.")
                continue
            type = _ask_type(conflict["new"]["type"])
            if self._try_to_resolve(conflict, action="manual", manual_content=text, manual_type=type):
                return True
        return False

    def _try_to_resolve(self, conflict: Conflict, **fields: Any) -> bool:
        """False if the server refuses what was typed, which can then be typed again."""
        try:
            self._resolve(conflict, **fields)
        except ApiError as error:
            if error.status != 400:
                raise
            warn(str(error))
            return False
        return True

    def _resolve(self, conflict: Conflict, **fields: Any) -> None:
        reply = self._client.post(f"/api/conflicts/{conflict['id']}/resolve", fields | self._user)
        self.resolved.append(reply)
        self.touched_memories |= {reply["old"]["id"], reply["new"]["id"]}
        show_resolution(reply)

    def _undo(self) -> None:
        last = self.resolved[-1]
        self._client.post(f"/api/decisions/{last['decision_id']}/undo")
        self.resolved.pop()
        self._waiting = deque(self._ids[self._ids.index(last["id"]) :])
        say("Undone.", "green")


def show_resolution(reply: Conflict) -> None:
    outcome = f"A is {reply['old']['status']} and B is {reply['new']['status']}"
    say(f"Resolved with {reply['resolution']['action']}: {outcome}.", "green")
    for name, side in (("A", reply["old"]), ("B", reply["new"])):
        if side["status"] == "active" and (period := display.period(side)):
            say(f"{name} is {period}.")
    say(f"To undo: tiebreak undo {reply['decision_id']}", "dim")


def _recommended(conflict: Conflict) -> str:
    return "manual" if conflict["recommendation"] == "merge" else conflict["recommendation"]


def _show(conflict: Conflict) -> None:
    console.print(display.heading(conflict))
    console.print(line(conflict["description"]))
    console.print(display.side_by_side(conflict))
    for note in display.undisputed_notes(conflict):
        console.print(line(note, "yellow"))
    console.print(Text.assemble((f"Recommended: {LABELS[_recommended(conflict)]}. ", "bold"), line(conflict["reason"])))


def _ask_or_go_back(question: str) -> str:
    return typer.prompt(f"{question} (empty to go back)", default="", show_default=False).strip()


def _ask_type(default: str) -> str:
    types = get_args(vocabulary.MemoryType)
    while (type := typer.prompt("Type", default=safe(default)).strip().lower()) not in types:
        warn(f"Type one of {', '.join(types)}.")
    return type
