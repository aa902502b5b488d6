"""The trained model, its committee and their fusion, as a project keeps them and `apply --rerank` runs them."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy.special import expit

from alias_em.applying.explanation import Reranked
from alias_em.learning.committee import SavedCommittee, Scale
from alias_em.learning.learner import Learner
from alias_em.project.folder import Project
from alias_em.project.json_files import open_json, write_json
from alias_em.tplm.fusion import Fusion
from alias_em.tplm.process import ModelProcess
from alias_em.tplm.rows import rows_of
from alias_em.tplm.student import Memory, Student
from alias_engine.language.parser import parse_rules
from alias_engine.language.printer import format_exclusive_words, format_measure
from alias_engine.language.rules import FORMAT as RULES_FORMAT
from alias_engine.matching.reranking import DECIMALS, PairScorer
from alias_engine.progress import Reporter
from alias_similarity.errors import AliasError
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import Ids, Scores
from alias_similarity.similarity import Similarity

FORMAT = 1
_FOLDER, _MODEL, _SETTINGS, _COMMITTEE = "reranker", "model", "reranker.json", "committee.npz"
_TIMED_PAIRS, _CHUNKS = 96, 20
_COMMITTEE_CHUNK = 100_000
_RETRAIN = "Run `learn --tplm` to train it again: your answers are kept."


def has_reranker(project: Project) -> bool:
    return project.folder is not None and (project.folder / _FOLDER / _SETTINGS).is_file()


def saved_model(project: Project) -> tuple[Path, Memory] | None:
    """The folder of the project's model and a record of its training, or None if it has no whole one."""
    if project.folder is None or not has_reranker(project):
        return None
    folder = project.folder / _FOLDER
    with _reading(folder):
        _settings(folder)
        return folder / _MODEL, Memory.read(folder / _MODEL)


def save_reranker(project_folder: Path, student: Student, learner: Learner, fusion: Fusion) -> Path:
    """Save the model, the committee and their fusion in a project. The earlier ones stay until these are whole."""
    assert learner.committee
    folder, records = project_folder / _FOLDER, learner.pool.records
    settings = {
        "model": student.memory.pretrained,
        "fusion": asdict(fusion),
        "columns": _columns(records),
        "link": records.rows.sources.is_link,
        "exclusive_words": next((call.words for call in learner.pool.calls if call.words), ()),
        "functions": list(map(format_measure, learner.pool.calls)),
    }
    with tempfile.TemporaryDirectory(prefix=f".{_FOLDER}.", dir=project_folder) as scratch:
        (draft := Path(scratch, "new")).mkdir()
        student.save(draft / _MODEL)
        np.savez(draft / _COMMITTEE, allow_pickle=False, **learner.scale.arrays(), **learner.committee.arrays())
        write_json(draft / _SETTINGS, FORMAT, settings)
        try:
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            draft.rename(folder)
        finally:
            if Path(scratch, "old").exists() and not folder.exists():
                Path(scratch, "old").rename(folder)
    return folder


class Reranker:
    """A project's saved model and committee, loaded to score pairs of `records`. `functions` are the user's own."""

    def __init__(self, project: Project, records: Records, functions: Sequence[Similarity], reporter: Reporter) -> None:
        if project.folder is None or not has_reranker(project):
            place = f"The project {project.folder} has no" if project.folder else "--rerank needs a --project with a"
            raise AliasError(f"{place} trained language model. Run `learn --tplm` first.")
        self._folder, self._records, self._reporter = project.folder / _FOLDER, records, reporter
        with _reading(self._folder), np.load(self._folder / _COMMITTEE) as archive:
            settings, arrays = _settings(self._folder), dict(archive)
            if (settings["columns"], settings["link"]) != (_columns(records), records.rows.sources.is_link):
                raise AliasError(f"{self._folder} was trained on other columns or kinds than these rules'. {_RETRAIN}")
            self.fusion, self._pretrained = Fusion(**settings["fusion"]), settings["model"]
            self._scale, self._vote = Scale.of_arrays(arrays), SavedCommittee(arrays)
            conditions = ", ".join(f"{function} >= 0" for function in settings["functions"])
            words = format_exclusive_words(settings.get("exclusive_words", ()))
        text = f"format = {RULES_FORMAT}\n{words}\nnever = [{conditions}]\ndistinct()\n"
        self._calls = parse_rules(text, functions, str(self._folder / _SETTINGS)).calls()

    @property
    def name(self) -> str:
        return "language model" if self.fusion.weight else "committee"

    @property
    def scorer(self) -> PairScorer:
        return PairScorer(self.name, self.probabilities)

    def probabilities(self, left: Ids, right: Ids) -> Scores:
        if not len(left):
            self._reporter.say("No pair reaches an unsure leaf, so there is nothing to re-rank.")
            return np.empty(0)
        if not self.fusion.weight:
            self._reporter.say(f"{self.fusion} The committee alone re-ranks {len(left):,} unsure pairs.")
            return self.committee(left, right)
        return self.fusion(self.committee(left, right), self._log_odds(left, right))

    def committee(self, left: Ids, right: Ids) -> Scores:
        parts = (slice(start, start + _COMMITTEE_CHUNK) for start in range(0, len(left), _COMMITTEE_CHUNK))
        scores = (
            np.stack([self._records.score(call, left[part], right[part]) for call in self._calls]) for part in parts
        )
        return np.concatenate([self._vote.probabilities(self._scale(each)) for each in scores])

    def explain(self, left: Ids, right: Ids) -> Reranked:
        committee, weight = self.committee(left, right), self.fusion.weight
        log_odds = self._read(left, right) if weight else np.zeros(1)
        model = float(expit(log_odds[0])) if weight else None
        return Reranked(
            self.name, float(committee[0]), model, weight, round(float(self.fusion(committee, log_odds)[0]), DECIMALS)
        )

    def close(self) -> None:
        if "_model" in vars(self):
            self._model.close()

    @cached_property
    def _model(self) -> ModelProcess:
        with self._reporter.step("Loading the language model"):
            model = ModelProcess(str((self._folder / _MODEL).resolve()))
        if model.notice:
            self._reporter.say(model.notice)
        return model

    def _read(self, left: Ids, right: Ids) -> Scores:
        return self._model.score([rows_of(self._records, pair) for pair in zip(left, right, strict=True)])

    def _log_odds(self, left: Ids, right: Ids) -> Scores:
        """The model's log-odds for pairs. The first few are timed, to tell the user how long the rest will take."""
        fingerprints, log_odds = self._records.rows.fingerprints, np.empty(len(left))
        order = np.argsort(fingerprints[left] + fingerprints[right])  # so that the batches follow no row order
        timed, rest = order[:_TIMED_PAIRS], order[_TIMED_PAIRS:]
        self._read(left[:1], right[:1])  # loading and warming up are no part of the rate
        began = time.perf_counter()
        log_odds[timed] = self._read(left[timed], right[timed])
        wait = _roughly((time.perf_counter() - began) * len(rest) / len(timed))
        self._reporter.say(
            f"Re-ranking {len(left):,} unsure pairs with {self._pretrained} on {self._model.device}: {wait}."
        )
        with self._reporter.step("Re-ranking", len(rest)) as advance:
            for part in np.array_split(rest, len(rest) // max(self._model.pair_budget // _CHUNKS, 1) + 1):
                log_odds[part] = self._read(left[part], right[part])
                advance(len(part))
        return log_odds


def _columns(records: Records) -> dict[str, str]:
    return {name: kind.name for name, kind in records.schema.kinds.items()}


def _settings(folder: Path) -> dict[str, Any]:
    with open_json(folder / _SETTINGS, FORMAT, f"Delete its folder. {_RETRAIN}") as content:
        return content


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile) as error:
        raise AliasError(f"{folder} is damaged ({error}). Delete that folder. {_RETRAIN}") from None


def _roughly(seconds: float) -> str:
    """
    >>> _roughly(3), _roughly(47), _roughly(200), _roughly(9000)
    ('a few seconds', 'about 50 seconds', 'about 3 minutes', 'about 2.5 hours')
    """
    if seconds < 95:
        return "a few seconds" if seconds < 10 else f"about {round(seconds, -1):.0f} seconds"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"
