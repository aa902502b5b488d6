"""What the page's Results and Audit views can ask of the server, and the downloads."""

import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt

from alias_em.api import LABELS
from alias_em.applying.result import Result
from alias_em.auditing import AuditSession
from alias_em.editing.editor import ConflictError
from alias_em.merging import merge
from alias_em.rules.wording import condition_words, is_yes_no, leaf_words, measure_words, score_words, sentence
from alias_em.terminal.records import shown
from alias_em.web.browsing import Cluster
from alias_em.web.pairs import pair_json
from alias_em.web.workbench import Workbench
from alias_engine.language.printer import format_measure
from alias_engine.language.rules import Leaf, comparisons
from alias_similarity.errors import AliasError

_CLUSTERS_PER_PAGE, _MOST_ROWS = 20, 50
_DOWNLOADS: dict[str, Callable[[Result, Path], object]] = {
    "deduplicated.csv": Result.write,
    "deduplicated.parquet": Result.write,
    "merged.csv": lambda result, path: merge(result).write(path),
    "pairs.csv": Result.write_pairs,
    "report.html": Result.write_report,
    "rules.txt": lambda result, path: result.rules.save(path),
    "rules.svg": lambda result, path: path.write_text(result.rules.svg(), encoding="utf-8"),
}


def run(bench: Workbench, rerank: bool = False) -> None:
    bench.running.start("Reading", lambda: bench.run(rerank))


def cancel(bench: Workbench) -> None:
    bench.running.cancel()


def summary(bench: Workbench) -> dict[str, Any] | None:
    if (outcome := bench.outcome) is None:
        return None
    stale = outcome.result.rules != bench.project.rules() or outcome.labels != bench.project.labels.all()
    return {**asdict(outcome.result.summary), "stale": stale, "reranked": outcome.reranked}


def clusters(bench: Workbench, search: str = "", start: NonNegativeInt = 0) -> dict[str, Any]:
    outcome = bench.require_outcome()
    found, total = outcome.browser.clusters(search, start, _CLUSTERS_PER_PAGE)
    listed = [_cluster_json(outcome.result, each) for each in found]
    names = list(outcome.result.dataset.columns)
    return {"columns": names, "clusters": listed, "total": total, "per_page": _CLUSTERS_PER_PAGE}


def why(bench: Workbench, rows: tuple[int, int]) -> dict[str, Any]:
    outcome = bench.require_outcome()
    found, rules = bench.why(rows), outcome.result.run.judge.rules
    steps, node = [], rules.tree
    for step in found.steps:
        assert not isinstance(node, Leaf)
        scores = [
            f"{measure_words(each.measure)}: {'blank' if score is None else score_words(each.measure, round(score, 2))}"
            for each in comparisons(node.condition)
            if not is_yes_no(each.measure)
            for score in [step.scores.get(format_measure(each.measure))]
        ]
        steps.append({"words": sentence(condition_words(node.condition)), "holds": step.holds, "scores": scores})
        node = node.yes if step.holds else node.no
    assert isinstance(node, Leaf)
    return {
        "pair": pair_json(found),
        "steps": steps,
        "leaf": {"words": leaf_words(node), "verdict": node.verdict},
        "together": found.same_cluster,
        "conclusion": [line.replace("`", "") for line in found.conclusion],
        "details": str(found),
    }


def split(bench: Workbench, rows: list[int]) -> int:
    return bench.require_outcome().browser.split(rows)


def join(bench: Workbench, rows: tuple[int, int]) -> int:
    return bench.require_outcome().browser.join(*rows)


def audit_question(bench: Workbench) -> dict[str, Any]:
    with bench.outcome_lock:
        session = _audit(bench)
        asked = session.question()
        figures = asdict(session.finish()) if session.answered else None
        return {"pair": asked and pair_json(asked), "answered": session.answered, "usual": LABELS, "figures": figures}


def audit_answer(bench: Workbench, rows: tuple[int, int], duplicate: bool | None) -> dict[str, Any]:
    with bench.outcome_lock:
        session = _audit(bench)
        if not (asked := session.question()) or asked.rows != rows:
            raise ConflictError("The audit has moved on in another tab, so that answer was not taken.")
        session.answer(duplicate)
        return audit_question(bench)


def audit_undo(bench: Workbench, answered: int) -> dict[str, Any]:
    with bench.outcome_lock:
        if (session := _audit(bench)).answered != answered:
            raise ConflictError("Answers were given elsewhere meanwhile, so nothing was undone.")
        session.undo()
        return audit_question(bench)


def write_download(bench: Workbench, name: str, folder: Path) -> Path:
    if name not in _DOWNLOADS:
        raise AliasError(f"There is no such download. Choose from: {', '.join(_DOWNLOADS)}.")
    _DOWNLOADS[name](bench.require_outcome().result, folder / name)
    return folder / name


def _audit(bench: Workbench) -> AuditSession:
    outcome = bench.require_outcome()
    outcome.audit = outcome.audit or AuditSession(outcome.result, bench.project)
    return outcome.audit


def _cluster_json(result: Result, cluster: Cluster) -> dict[str, Any]:
    rows = [
        {
            "row": row,
            "id": result.dataset.id_of(row),
            "values": list(map(shown, result.dataset.row(row).values())),
            "confidence": None if math.isnan(own := float(result.confidence[row])) else own,
        }
        for row in cluster.rows[:_MOST_ROWS].tolist()
    ]
    return {"id": cluster.id, "size": len(cluster.rows), "confidence": cluster.confidence, "rows": rows}


CALLS = [run, cancel, summary, clusters, why, split, join, audit_question, audit_answer, audit_undo]
