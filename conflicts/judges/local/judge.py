import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from operator import eq
from pathlib import Path

from conflicts.judges import budget
from conflicts.judges.base import (
    Candidate,
    Claim,
    JudgeError,
    UnsupportedLanguage,
    Verdict,
)
from conflicts.judges.local.adapter import SHIPPED_ADAPTERS, Adapter, Calibration
from conflicts.judges.local.build import built_model
from conflicts.judges.local.cascade import Cascade, Claims, Reading
from conflicts.judges.local.encoding import as_read, load_tokenizer
from conflicts.judges.local.findings import finding_for
from conflicts.judges.local.language import is_readable, load_identifier
from conflicts.judges.local.network import Scores
from conflicts.judges.local.pairing import Passage, PassagePair, pair_passages
from memories.embedder import DEFAULT_MODEL, Vectors, load_embedder
from memories.hub import ModelUnavailable


class LocalJudge:
    """`base_model` says where else to read the reader's base weights. A folder holds the screener's in `screener/`.

    The last three arguments are for measuring: other adapters, float32 weights, and every candidate read in full.
    """

    def __init__(
        self,
        *,
        cache_dir: Path,
        base_model: str | None = None,
        embedding_model: str = DEFAULT_MODEL,
        adapters: Path = SHIPPED_ADAPTERS,
        int8: bool = True,
        screened: bool = True,
    ) -> None:
        self._cache_dir = cache_dir
        self._base_model = base_model
        self._embedding_model = embedding_model
        self._reader, self._screener = Adapter(adapters, "reader"), Adapter(adapters, "screener")
        self._calibration = Calibration.load(adapters)
        self._int8 = int8
        self._screened = screened
        self._lock = threading.Lock()
        self._cascade: Cascade | None = None

    @property
    def label(self) -> str:
        return f"Local judge (tuned DeBERTa-v3, version {self.version})"

    @cached_property
    def version(self) -> str:
        parts = (self._reader.digest, self._screened and self._screener.digest, self._calibration)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]

    def prepare(self) -> None:
        load_identifier()
        self._load()

    def preload(self) -> None:
        """Load what starts no thread, so that processes forked afterwards share it."""
        load_identifier()
        load_tokenizer(self._built_reader() / "tokenizer.json")

    def compare(self, new: Claim, candidates: Sequence[Candidate]) -> Verdict:
        if not is_readable(new.content):
            raise UnsupportedLanguage("The local judge reads only English.")
        olds = {index: candidate.claim for index, candidate in enumerate(candidates) if self._is_near(candidate)}
        try:
            read = self._read(new, olds)
        except JudgeError:
            raise
        except Exception as error:  # ONNX Runtime and the tokenizer raise errors with no narrower common base.
            raise JudgeError(f"The local judge could not compare the memories ({type(error).__name__}).") from error
        findings = (finding_for(index, olds[index], new, *read[index], self._calibration) for index in sorted(read))
        return Verdict([finding for finding in findings if finding], judge="local", version=self.version)

    def _load(self) -> Cascade:
        with self._lock:
            if self._cascade is None:
                reader = self._built_reader()
                screener = self._build(self._screener, self._screener_source()) if self._screened else None
                try:
                    self._cascade = Cascade(reader, screener, self._calibration)
                except Exception as error:
                    advice = "Delete that folder, and the next start will build them again."
                    raise JudgeError(f"Could not open the models in {self._cache_dir}: {error}. {advice}") from error
            return self._cascade

    def _built_reader(self) -> Path:
        return self._build(self._reader, self._base_model or self._reader.base_model)

    def _screener_source(self) -> str:
        if not self._base_model or not Path(self._base_model).is_dir():
            return self._screener.base_model
        folder = Path(self._base_model, "screener")
        if not folder.is_dir():
            raise JudgeError(f"There is no folder {folder}. It should hold a copy of {self._screener.base_model}.")
        return str(folder)

    def _build(self, adapter: Adapter, source: str) -> Path:
        try:
            return built_model(self._cache_dir, source, adapter, int8=self._int8)
        except ModelUnavailable as error:
            raise JudgeError(str(error)) from error
        except Exception as error:  # Damaged or mismatched weights fail in many ways, as does a full disk.
            raise JudgeError(
                f"Could not build the local judge from {source} in {self._cache_dir}: {error}. "
                f"It needs the weights of {adapter.base_model} and a cache folder that it can write."
            ) from error

    def _embed(self, texts: Sequence[str]) -> Vectors:
        embedder = load_embedder(self._embedding_model)
        budget.spend(embedder.count_tokens(texts), budget.EMBEDDING)
        return embedder.embed(texts)

    def _is_near(self, candidate: Candidate) -> bool:
        return candidate.similarity >= self._calibration.min_similarity or not self._screened

    def _read(self, new: Claim, olds: dict[int, Claim]) -> dict[int, tuple[PassagePair, Reading]]:
        """For each candidate that was not dismissed, the pair of passages that is likeliest to clash."""
        read: dict[int, tuple[PassagePair, Reading]] = {}
        different = {}
        for index, old in olds.items():
            if eq(*as_read(old, new)):
                read[index] = (
                    PassagePair(Passage(old.content), Passage(new.content)),
                    Reading(0, Scores(duplicate=1), ()),
                )
            elif is_readable(old.content):
                different[index] = old.content
        pairs = pair_passages(new.content, different, self._embed)
        if not pairs:
            return read
        claims = [[_in_order_stated(pair, olds[index], new) for pair in pairs[index]] for index in pairs]
        for index, reading in zip(pairs, self._load().read(claims), strict=True):
            if reading:
                read[index] = pairs[index][reading.place], reading
        return read


def _in_order_stated(pair: PassagePair, old: Claim, new: Claim) -> Claims:
    old, new = replace(old, content=pair.old.in_context), replace(new, content=pair.new.in_context)
    return (new, old) if new.stated_at < old.stated_at else (old, new)
