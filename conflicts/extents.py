"""How much of each memory a finding disputes."""

import re
from dataclasses import dataclass

from conflicts.judges.base import Finding, Kind, Recommendation


@dataclass(frozen=True)
class Extent:
    """How much of one memory is in dispute. By default, all of it."""

    says_more: bool = False
    """It also states facts that are not in dispute, or may."""
    span: str = ""
    """The words that are, if the judge quoted them exactly and they occur once."""


def extents_of(finding: Finding, old_text: str, new_text: str) -> tuple[Extent, Extent]:
    """The old memory's extent and the new one's. A partial finding that quotes neither could mean either."""
    if finding.kind == Kind.DUPLICATE:
        return Extent(), Extent()
    old_span, new_span = unless_whole(finding.old_span, old_text), unless_whole(finding.new_span, new_text)
    quotes_neither = not (old_span or new_span)

    def extent(span: str, text: str, loses_by: Recommendation) -> Extent:
        may_be_meant = finding.partial and (quotes_neither or finding.recommendation == loses_by)
        return Extent(says_more=bool(span) or may_be_meant, span=span if text.count(span) == 1 else "")

    return (
        extent(old_span, old_text, Recommendation.KEEP_NEW),
        extent(new_span, new_text, Recommendation.KEEP_OLD),
    )


def unless_whole(span: str, text: str) -> str:
    """The span, or nothing if it quotes every word, since then all of the memory is in dispute."""
    return "" if re.findall(r"\w+", span.casefold()) == re.findall(r"\w+", text.casefold()) else span
