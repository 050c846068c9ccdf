"""Judges all candidates in one structured-output call. The model only nominates; its reply is checked here."""

from collections.abc import Sequence
from dataclasses import replace

from conflicts.extents import unless_whole
from conflicts.judges.advice import one_after_another
from conflicts.judges.base import (
    Candidate,
    Claim,
    Finding,
    JudgeError,
    Kind,
    LastingFailure,
    Recommendation,
    Severity,
    Verdict,
)
from conflicts.judges.prompt import INSTRUCTION, Nomination, document_for, reply_about
from conflicts.llm import configured_model
from conflicts.llm.base import LanguageModelError

WHY_MERGE = "The memory that would lose also states facts that are not in dispute, and a merge keeps them."
EDIT_THE_TEXT = "The suggested text only joins the two, so take out the words that are wrong."


class LanguageModelJudge:
    provider: str
    title: str

    @property
    def label(self) -> str:
        return f"{self.title} ({configured_model(self.provider).model})"

    def prepare(self) -> None:
        configured_model(self.provider)

    def compare(self, new: Claim, candidates: Sequence[Candidate]) -> Verdict:
        model = configured_model(self.provider)
        if not candidates:
            return Verdict([], self.provider, model.model)
        document, shape = document_for(new, candidates), reply_about(len(candidates))
        try:
            reply, version = model.ask(instruction=INSTRUCTION, document=document, shape=shape)
        except LanguageModelError as error:
            if error.retries is not None:
                raise LastingFailure(str(error), retries=error.retries) from error
            raise JudgeError(str(error)) from error
        if len({found.candidate for found in reply.findings}) < len(reply.findings):
            raise JudgeError(f"{model.name} named a candidate twice.")
        findings = [_as_finding(found, candidates[found.candidate - 1].claim, new) for found in reply.findings]
        return Verdict(findings, self.provider, version)


class GeminiJudge(LanguageModelJudge):
    provider = "gemini"
    title = "Gemini judge"


class OpenAIJudge(LanguageModelJudge):
    provider = "openai"
    title = "OpenAI-compatible judge"


def _as_finding(nomination: Nomination, old: Claim, new: Claim) -> Finding:
    finding = Finding(index=nomination.candidate - 1, **nomination.model_dump(exclude={"candidate"}))
    if finding.kind == Kind.DUPLICATE:
        return replace(finding, severity=Severity.LOW, old_span="", new_span="")
    if not finding.partial:
        return finding
    earlier, span = (new, finding.new_span) if new.stated_at < old.stated_at else (old, finding.old_span)
    if not unless_whole(span, earlier.content):
        # The model may have quoted the wrong side. With no spans, no policy retires either.
        finding = replace(finding, old_span="", new_span="")
    return _as_merge(finding, old, new)


def _as_merge(finding: Finding, old: Claim, new: Claim) -> Finding:
    if not finding.merge_text:
        text = one_after_another(old.content, new.content)
        finding = replace(finding, merge_text=text, reason=f"{WHY_MERGE} {EDIT_THE_TEXT}")
    elif finding.recommendation != Recommendation.MERGE:
        finding = replace(finding, reason=WHY_MERGE)
    return replace(finding, recommendation=Recommendation.MERGE)
