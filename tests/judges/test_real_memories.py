"""The shipped judge on the kinds of pair that fill real stores. None of these sentences is in its training text."""

from datetime import UTC, datetime

import pytest

from conflicts.judges.base import Candidate, Claim, Recommendation, Severity
from conflicts.judges.evaluation import findings_of
from training.families import CORPUS

HIGH, NO_CLASH = {Severity.HIGH}, {None, Severity.LOW}
SEVERAL_FACTS = "The API runs on port 8080, uses Postgres 15 and must never be deployed on Fridays."
NEW_DATABASE = "The API now uses Postgres 16."
WITH_REASONS = "Use Postgres 15, because our host supports it and the team knows it."

CASES = {
    "a date in another month": ("The launch is on 1 March.", "The launch is on 10 May.", HIGH),
    "two nights": (
        "The nightly backup failed last night. @10-06",
        "The nightly backup succeeded last night. @12-02",
        {None},
    ),
    "two breakfasts": (
        "Odile had porridge for breakfast today. @11-03",
        "Odile had scrambled eggs for breakfast today. @12-14",
        {None},
    ),
    "two refunds": (
        "Refunded $20 to the customer for a late parcel. @05-02",
        "Refunded $35 to the customer for a broken lid. @05-09",
        {None},
    ),
    "two accounts of one event": (
        "The 4 May outage lasted 20 minutes. @05-04",
        "The 4 May outage lasted three hours. @05-09",
        HIGH,
    ),
    "one day in other words": (
        "The boiler inspection is tomorrow. @12-09",
        "The boiler inspection is today. @12-10",
        NO_CLASH,
    ),
    "another day": ("The piano tuner comes tomorrow. @12-09", "The piano tuner comes on 14 December. @12-09", HIGH),
    "steps of a project": (
        "Estimated two days for tiling the hall.",
        "Finished tiling the hall, and moved on to the skirting boards.",
        {None},
    ),
    "two improvements": (
        "Trimmed the loader module by 15% by moving the parsers out. @03-10",
        "Removed dead code, which cut the loader module by 25%. @06-10",
        {None},
    ),
    "separate exercises": (
        "Solved a circuit with resistors of 4 and 6 ohms.",
        "Working on a circuit with resistors of 10 and 22 ohms.",
        {None},
    ),
    "a switch of something else": (
        "Turned on two-factor sign-in for all staff.",
        "Switched the mail relay from Postfix to a hosted service.",
        {None},
    ),
    "one person on two projects": ("Vera leads Project Grey Hornet.", "Vera leads Project Tawny Hornet.", {None}),
    "two commits": (
        "Commit bc20f62 mends calendar sync.",
        "Commit c676176 mends calendar sync.",
        {*NO_CLASH, Severity.MEDIUM},
    ),
    "another condition": (
        "node b7 write ceiling is 1.2k req/s at 16 workers",
        "node b7 write ceiling is 4k req/s at 64 workers",
        {None},
    ),
    "checklist items": ("Step 2.3: config loader written - DONE", "Step 2.6: smoke test failing - OPEN", {None}),
    "another choice for one purpose": (
        "keep thumbnails on local disk for speed and no egress fees",
        "keep thumbnails in object storage so any node can serve them",
        HIGH,
    ),
    "a finding against a standard": (
        "Standard: every outbound call has a timeout.",
        "Review: the geocoder client waits for ever on a dead socket.",
        {Severity.MEDIUM, Severity.HIGH},
    ),
    "a finding against a verdict": (
        "The cache warmer is safe to run twice at once.",
        "Two cache warmers running together corrupt the manifest.",
        HIGH,
    ),
    "a choice with reasons, and no subject": (WITH_REASONS, NEW_DATABASE, HIGH),
    "a few words of another language": ("Jonas mag Tee", "Jonas mag Kuchen", {None}),
}
MISSED = {"a finding against a standard", "a choice with reasons, and no subject"}
KNOWN_MISS = pytest.mark.xfail(strict=True, reason="docs/judge-accuracy.md lists this among what the judge misses.")


def claim(text):
    content, _, day = text.partition(" @")
    return Claim(content, datetime.fromisoformat(f"2026-{day or '01-15'}T12:00").replace(tzinfo=UTC))


def finding_for(judge, old, new):
    return next(iter(findings_of(judge, claim(new), [Candidate(claim(old), 0.7)]) or ()), None)


@pytest.mark.parametrize("case", [pytest.param(case, marks=KNOWN_MISS if case in MISSED else ()) for case in CASES])
def test_the_severity_is_right(local_judge, case):
    old, new, right = CASES[case]
    finding = finding_for(local_judge, old, new)
    assert (finding and finding.severity) in right


@pytest.mark.parametrize("backfilled", [False, True])
def test_a_memory_of_several_facts_is_only_partly_outdated(local_judge, backfilled):
    texts = f"{SEVERAL_FACTS} @01-10", f"{NEW_DATABASE} @02-10"
    finding = finding_for(local_judge, *(reversed(texts) if backfilled else texts))
    assert (finding.severity, finding.partial, finding.recommendation) == (Severity.HIGH, True, Recommendation.MERGE)
    assert (finding.old_span, finding.new_span)[backfilled] == "uses Postgres 15"
    assert finding.merge_text == SEVERAL_FACTS.replace("15", "16")


def test_reasons_do_not_make_a_conflict_partial(local_judge):
    finding = finding_for(local_judge, WITH_REASONS, NEW_DATABASE)
    assert (finding.partial, finding.old_span) == (False, "")


def test_a_day_that_may_differ_only_by_time_zone_retires_nothing(local_judge):
    evening_in_america = datetime(2026, 12, 10, 2, tzinfo=UTC)
    old = Candidate(Claim("The piano tuner comes tomorrow.", evening_in_america), 0.7)
    [finding] = local_judge.compare(Claim("The piano tuner comes on 10 December.", evening_in_america), [old]).findings
    assert finding.severity == Severity.MEDIUM


def test_none_of_these_sentences_is_trained_on():
    trained = " ".join(path.read_text(encoding="utf-8") for path in CORPUS.parent.rglob("*.txt")).lower()
    texts = [SEVERAL_FACTS, NEW_DATABASE, *(text for old, new, _ in CASES.values() for text in (old, new))]
    assert [text for text in texts if claim(text).content.lower().rstrip(".") in trained] == []
