"""What a day brought, read from the store as it is now: what was learned, what changed and what is disputed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Case, Exists, F, Model, OuterRef, Q, QuerySet, When
from django.utils.text import Truncator

from accounts.actors import Actor
from common.markdown import inline
from conflicts.judges.base import Severity
from conflicts.models import Conflict, Summary
from conflicts.services.scans.control import arrived_since
from conflicts.services.scans.coverage import Coverage
from memories import access
from memories.models import Change, Memory, Reversal, Status
from memories.models.decision import REVERSING_ACTIONS, stands

M = TypeVar("M", bound=Model)

SHOWN = 25
EXCERPT_CHARACTERS = 300


@dataclass(frozen=True)
class Section(Generic[M]):
    shown: list[M]
    count: int

    @classmethod
    def of(cls, rows: QuerySet[M], limit: int) -> "Section[M]":
        return cls(list(rows[:limit]), rows.count())

    @property
    def left_out(self) -> int:
        return max(0, self.count - len(self.shown))


@dataclass(frozen=True)
class Digest:
    learned: Section[Memory]
    changed: Section[Change]
    disputed: Section[Conflict]


def digest_of(coverage: Coverage, *, limit: int = SHOWN) -> Digest:
    return Digest(
        learned=Section.of(coverage.arrivals().active().order_by("-confidence", "created_at", "pk"), limit),
        changed=Section.of(_changes(coverage), limit),
        disputed=Section.of(open_conflicts(coverage), limit),
    )


def open_conflicts(coverage: Coverage) -> QuerySet[Conflict]:
    """The open conflicts that it covers, the gravest first."""
    gravity = Case(*(When(severity=severity, then=place) for place, severity in enumerate(Severity)))
    return coverage.conflicts().open().with_sides().order_by(gravity, "number")


def _changes(coverage: Coverage) -> QuerySet[Change]:
    """Each standing change of status, with `successor` where the reader may see it."""
    changes = (
        Change.objects.filter(
            coverage.on_the_day("decision__created_at"),
            stands("decision"),
            decision__organisation=coverage.organisation,
            memory__in=coverage.memories().exclude(status=Status.ERASED),
        )
        .exclude(status_before="")
        .exclude(status_before=F("status_after"))
    )
    # An undo and the decision that it reverts cancel out, unless that was news on an earlier day.
    from_earlier = Reversal.objects.filter(undo=OuterRef("decision")).exclude(coverage.on_the_day("target__created_at"))
    from_earlier = from_earlier.filter(target__changes__memory=OuterRef("memory"))
    changes = changes.filter(~Q(decision__action__in=REVERSING_ACTIONS) | Exists(from_earlier))
    readable = Memory.objects.visible_to(coverage.reader)
    successor = Case(When(superseded_by_after__in=readable, then="superseded_by_after__content"))
    return changes.annotate(successor=successor).select_related("memory", "decision").order_by("pk")


def successor_of(change: Change) -> str:
    """For a change in a digest: the text that took the memory's place, if there is one that the reader may see."""
    return getattr(change, "successor", None) or ""


def excerpt(text: str) -> str:
    return Truncator(" ".join(text.split())).chars(EXCERPT_CHARACTERS)


def prose_for(summary: Summary, viewer: Actor) -> str:
    """The summary's prose, or nothing if it was written from a memory that the viewer may not read."""
    unreadable = Memory.objects.filter(pk__in=summary.quoted).exclude(access.readable_by(viewer))
    return summary.prose if access.reads_everything(viewer) or not unreadable.exists() else ""


def as_markdown(summary: Summary, viewer: Actor) -> str:
    coverage = Coverage.of(summary, viewer)
    digest = digest_of(coverage)
    about = "".join(f", {field} {inline(value)}" for field, value in coverage.narrowing.items())
    blocks = [
        f"# Summary of {summary.date}{about}",
        *(inline(part) for part in prose_for(summary, viewer).splitlines() if part),
    ]
    blocks += _section("Learned", digest.learned, _learned, empty="Nothing new.")
    blocks += _section("Changed", digest.changed, _changed, empty="Nothing changed.")
    blocks += _section("Disputed", digest.disputed, _disputed, empty="No conflict from this day is open.")
    if late := arrived_since(summary.scan, viewer).count():
        blocks.append(f"{late:,} of the day's memories arrived after its scan.")
    if unread := summary.scan.unsupported:
        blocks.append(f"The judge cannot read the language of {unread:,} of the day's memories, so they are unchecked.")
    return "\n\n".join(blocks) + "\n"


def _section(title: str, section: Section[M], describe: Callable[[M], str], *, empty: str) -> Iterator[str]:
    yield f"## {title} ({section.count:,})"
    lines = [f"- {inline(describe(row))}" for row in section.shown]
    yield "\n".join([*lines, f"- … and {section.left_out:,} more."] if section.left_out else lines) or empty


def _learned(memory: Memory) -> str:
    about = f", about {memory.user_id}" if memory.user_id else ""
    return f"“{excerpt(memory.content)}” ({memory.type}, from {memory.agent}{about})"


def _changed(change: Change) -> str:
    successor = successor_of(change)
    outcome = f"was replaced by “{excerpt(successor)}”" if successor else f"became {change.status_after}"
    return f"“{excerpt(change.memory.content)}” {outcome}"


def _disputed(conflict: Conflict) -> str:
    old, new = (excerpt(side.content) for side in conflict.sides)
    return f"Conflict {conflict.number} ({conflict.kind}, {conflict.severity}): “{old}” against “{new}”"
