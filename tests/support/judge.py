"""A judge whose answers a test can predict, for testing the rules around it."""

import re

from conflicts.judges.base import Finding, Kind, Recommendation, Severity, Verdict

SCRIPTED_JUDGE = "tests.support.judge.ScriptedJudge"
CLAIM = re.compile(r"\s*(?P<subject>.+?) is (?P<hedge>maybe )?(?P<value>.+?)\.?\s*")


def claims_in(text):
    return {match["subject"].lower(): match for part in text.split(";") if (match := CLAIM.fullmatch(part))}


def other_facts(claims, rivals):
    return [match[0].strip() for subject, match in claims.items() if subject not in rivals]


class ScriptedJudge:
    """Reads "X is A; Y is B". Another value for the same subject is `high`, or `medium` if either says "maybe".

    A side that has a subject of its own gets a span. The old side is expected to lose, so its span makes it partial.
    """

    label = "Scripted judge"

    def __init__(self):
        self.reset()

    def reset(self):
        self.calls = []
        self.failure = None
        self.degraded = False
        self.while_judging = lambda new, candidates: None

    def prepare(self):
        pass

    def compare(self, new, candidates):
        self.calls.append((new.content, [candidate.claim.content for candidate in candidates]))
        self.while_judging(new, candidates)
        if self.failure:
            raise self.failure
        findings = [self._judge(n, candidate.claim.content, new.content) for n, candidate in enumerate(candidates)]
        return Verdict([finding for finding in findings if finding], "scripted", "1", degraded=self.degraded)

    def _judge(self, index, old_text, new_text):
        olds, news = claims_in(old_text), claims_in(new_text)
        for subject in sorted(olds.keys() & news.keys()):
            old, new = olds[subject], news[subject]
            if old["value"] != new["value"]:
                hedged = old["hedge"] or new["hedge"]
                rest = other_facts(olds, news)
                return Finding(
                    index=index,
                    kind=Kind.CONTRADICTION,
                    severity=Severity.MEDIUM if hedged else Severity.HIGH,
                    probability=0.5 if hedged else 0.97,
                    title=f"{old['value'][:60]} or {new['value'][:60]}",
                    description=f"“{old['value'][:60]}” became “{new['value'][:60]}”.",
                    recommendation=Recommendation.MERGE if rest or "merge" in new_text else Recommendation.KEEP_NEW,
                    reason=f"“{new['value'][:60]}” was said later.",
                    merge_text="; ".join([*rest, new_text]) if rest else "",
                    partial=bool(rest),
                    old_span=old[0] if rest else "",
                    new_span=new[0] if other_facts(news, olds) else "",
                )
        return None
