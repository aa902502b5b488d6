"""What the page's Data and Label views can ask of the server."""

from dataclasses import asdict
from typing import Any

from pydantic import NonNegativeInt

from alias_em.api import LABELS, LABELS_WITH_MODEL
from alias_em.data.column_summary import report_columns
from alias_em.editing.editor import ConflictError
from alias_em.editing.trial import RowPair
from alias_em.learning.pair_votes import PairVotes, votes_on
from alias_em.rules.wording import (
    condition_words,
    field_words,
    is_ratio,
    is_yes_no,
    measure_words,
    score_words,
    sentence,
)
from alias_em.terminal.records import shown
from alias_em.tplm.reranker import has_reranker
from alias_em.web.pairs import pair_json, pairs_json
from alias_em.web.workbench import Workbench
from alias_engine.language.rules import DUPLICATE_FROM, Leaf, Node
from alias_similarity.fields import Column
from alias_similarity.kinds import KINDS, kind_named
from alias_similarity.kinds.user import own_kinds

_ANSWERS_PER_PAGE = 20


def status(bench: Workbench) -> dict[str, Any]:
    dataset, project = bench.session.dataset, bench.project
    return {
        "title": dataset.title,
        "rows": len(dataset),
        "link": dataset.is_link,
        "project": str(project.folder),
        "has_rules": project.has_rules,
        "has_model": has_reranker(project),
        "learning": bench.learning.state(),
        "running": bench.running.state(),
    }


def columns(bench: Workbench) -> dict[str, Any]:
    bench.follow_the_rules()
    session = bench.session
    reports = report_columns(session.dataset, session.records)
    listed = [{**asdict(each), "examples": list(map(shown, each.examples))} for each in reports]
    kinds = {kind.name: kind.wording for kind in sorted((*KINDS, *own_kinds(session.functions)), key=str)}
    return {"columns": listed, "kinds": kinds, "paired": session.dataset.right_columns}


def set_columns(bench: Workbench, kinds: dict[str, str], ignore: list[str]) -> None:
    names = {column: kind_named(kind, own_kinds(bench.session.functions)).name for column, kind in kinds.items()}

    def reopen() -> None:
        bench.reopen(kinds=names, ignore=ignore)
        bench.prepare()

    bench.learning.start("Reading", reopen)


def question(bench: Workbench) -> dict[str, Any]:
    with bench.session_lock:
        session = bench.session
        session.refresh()
        asked, learner = session.question(), session.learner
        progress = {
            "answered": session.answered,
            "usual": LABELS_WITH_MODEL if bench.uses_model else LABELS,
            "uses_model": bench.uses_model,
            "yes": sum(said for _, said in session.answers()),
        }
        if not asked:
            return {"pair": None, **progress}
        own = {
            name: getattr(asked, name)
            for name in ("probability", "earlier_answer", "movement", "settled", "model_status", "note")
        }
        found = votes_on(learner, asked.rows) if learner and not asked.note else PairVotes({}, [], [])
        return {"pair": pair_json(asked), **own, **progress, **_votes_json(found)}


def answer(bench: Workbench, rows: tuple[int, int], duplicate: bool | None) -> dict[str, Any]:
    """Answer for the `rows` that this tab showed, even if another has moved on, and return the next question."""
    with bench.session_lock:
        session = bench.session
        session.refresh()
        if (asked := session.question()) and asked.rows == rows:
            session.answer(duplicate)
        elif duplicate is not None and (earlier := dict(session.answers()).get(rows)) is None:
            session.correct(rows, duplicate)
        elif duplicate is not None and earlier != duplicate:
            raise ConflictError("That pair was answered the other way elsewhere. Change it under Review answers.")
        return question(bench)


def undo(bench: Workbench, answered: int) -> dict[str, Any]:
    """Take back the last answer, if there are still as many as this tab saw `answered`."""
    with bench.session_lock:
        bench.session.refresh()
        if bench.session.answered != answered:
            raise ConflictError("Answers were given elsewhere meanwhile, so nothing was undone.")
        bench.session.undo()
        return question(bench)


def answers(bench: Workbench, start: NonNegativeInt = 0) -> dict[str, Any]:
    with bench.session_lock:
        bench.session.refresh()
        every = bench.session.answers()[::-1]
    page = (RowPair.of(bench.session.dataset, *rows, said) for rows, said in every[start : start + _ANSWERS_PER_PAGE])
    return {"pairs": pairs_json(page), "total": len(every), "per_page": _ANSWERS_PER_PAGE}


def correct(bench: Workbench, rows: tuple[int, int], duplicate: bool) -> None:
    with bench.session_lock:
        bench.session.correct(rows, duplicate)


def use_model(bench: Workbench, on: bool) -> None:
    bench.learning.start("Loading the language model" if on else "Reading", lambda: bench.use_model(on))


def learn(bench: Workbench) -> None:
    bench.learning.start("Drawing the rules", bench.learn)


def _votes_json(found: PairVotes) -> dict[str, Any]:
    scores = [
        {
            "group": field_words(call.fields[0]),
            "column": isinstance(call.fields[0], Column),
            "words": sentence(measure_words(call)),
            "value": "blank"
            if score is None
            else ("yes" if score else "no")
            if is_yes_no(call)
            else score_words(call, round(score, 2)),
            "share": score if is_ratio(call) else None,
        }
        for call, score in found.scores.items()
    ]
    trees = [
        {"number": each.number, "path": each.path, "duplicate": each.duplicate, "root": _tree_json(each.tree)}
        for each in found.shown
    ]
    return {"scores": scores, "votes": found.votes, "trees": trees}


def _tree_json(node: Node) -> dict[str, Any]:
    if isinstance(node, Leaf):
        return {"duplicate": node.probability >= DUPLICATE_FROM}
    return {"words": sentence(condition_words(node.condition)), "y": _tree_json(node.yes), "n": _tree_json(node.no)}


CALLS = [status, columns, set_columns, question, answer, undo, answers, correct, use_model, learn]
