import threading
from collections.abc import Sequence
from pathlib import Path

from conflicts.judges.base import Candidate, Claim, Finding, JudgeError, Kind, Severity, UnsupportedLanguage, Verdict
from conflicts.judges.local.adapter import SHIPPED_ADAPTER, Adapter
from conflicts.judges.local.advice import advise
from conflicts.judges.local.build import built_model
from conflicts.judges.local.classifier import Classifier, Reading
from conflicts.judges.local.explanation import explain
from conflicts.judges.local.language import is_readable, load_identifier
from conflicts.judges.local.pairing import Passage, PassagePair, pair_passages
from memories.embedder import DEFAULT_MODEL, load_embedder
from memories.hub import ModelUnavailable


class LocalJudge:
    """`base_model` is another folder or hub repository to read the base weights from.

    The last three arguments are for measuring: another adapter, float32 weights, and every candidate read in full.
    """

    def __init__(
        self,
        *,
        cache_dir: Path,
        base_model: str | None = None,
        embedding_model: str = DEFAULT_MODEL,
        adapter: Path = SHIPPED_ADAPTER,
        int8: bool = True,
        screened: bool = True,
    ) -> None:
        self._cache_dir = cache_dir
        self._adapter = Adapter(adapter)
        self._settings = self._adapter.settings
        self._base_model = base_model or self._settings.base_model
        self._embedding_model = embedding_model
        self._int8 = int8
        self._screened = screened
        self._lock = threading.Lock()
        self._classifier: Classifier | None = None

    @property
    def label(self) -> str:
        return f"Local judge ({Path(self._settings.base_model).name}, adapter {self._adapter.digest})"

    def prepare(self) -> None:
        load_identifier()
        self._load()

    def compare(self, new: Claim, candidates: Sequence[Candidate]) -> Verdict:
        if not is_readable(new.content):
            raise UnsupportedLanguage("The local judge reads only English.")
        olds = {index: candidate.claim for index, candidate in enumerate(candidates) if self._is_near(candidate)}
        try:
            readings = self._read(new, olds)
        except JudgeError:
            raise
        except Exception as error:  # ONNX Runtime and the tokenizer raise errors with no narrower common base.
            raise JudgeError(f"The local judge could not compare the memories ({type(error).__name__}).") from error
        findings = (self._finding(olds[index], new, *readings[index]) for index in sorted(readings))
        return Verdict([finding for finding in findings if finding], judge="local", version=self._adapter.digest)

    def _load(self) -> Classifier:
        with self._lock:
            if self._classifier is None:
                try:
                    folder = built_model(self._cache_dir, self._base_model, self._adapter, int8=self._int8)
                    self._classifier = Classifier(folder, self._settings)
                except ModelUnavailable as error:
                    raise JudgeError(str(error)) from error
                except Exception as error:
                    raise JudgeError(
                        f"Could not load the local judge from {self._base_model} into {self._cache_dir}: {error}. "
                        f"It needs the weights of {self._settings.base_model} and a cache folder that it can write."
                    ) from error
            return self._classifier

    def _is_near(self, candidate: Candidate) -> bool:
        return candidate.similarity >= self._settings.min_similarity or not self._screened

    def _read(self, new: Claim, olds: dict[int, Claim]) -> dict[int, tuple[PassagePair, Reading]]:
        """For each candidate, the pair of passages that is likeliest to clash."""
        readings: dict[int, tuple[PassagePair, Reading]] = {}
        different = {}
        for index, old in olds.items():
            if old.content.split() == new.content.split():
                readings[index] = PassagePair(index, Passage(old.content), Passage(new.content)), Reading(duplicate=1)
            elif is_readable(old.content):
                different[index] = old.content
        pairs = pair_passages(new.content, different, lambda texts: load_embedder(self._embedding_model).embed(texts))
        if not pairs:
            return readings
        texts = [
            (pair.new.in_context, pair.old.in_context)
            if new.stated_at < olds[pair.index].stated_at
            else (pair.old.in_context, pair.new.in_context)
            for pair in pairs
        ]
        for pair, reading in zip(pairs, self._load().read(texts, screened=self._screened), strict=True):
            if pair.index not in readings or reading.clash > readings[pair.index][1].clash:
                readings[pair.index] = pair, reading
        return readings

    def _finding(self, old: Claim, new: Claim, pair: PassagePair, reading: Reading) -> Finding | None:
        # One repeated sentence does not make a long memory a duplicate.
        read_whole = (pair.old.text, pair.new.text) == (old.content, new.content)
        if reading.clash >= self._settings.medium:
            kind, probability = reading.kind, reading.clash
            severity = Severity.HIGH if probability >= self._settings.high else Severity.MEDIUM
        elif reading.duplicate >= self._settings.duplicate and read_whole:
            kind, probability, severity = Kind.DUPLICATE, reading.duplicate, Severity.LOW
        else:
            return None
        explanation = explain(kind, pair.old.text, pair.new.text, backfill=new.stated_at < old.stated_at)
        advice = advise(kind, old, new, pair)
        return Finding(
            index=pair.index,
            kind=kind,
            severity=severity,
            probability=probability,
            title=explanation.title,
            description=explanation.description,
            recommendation=advice.recommendation,
            reason=advice.reason,
            merge_text=advice.merge_text,
        )
