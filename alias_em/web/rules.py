"""What the page's Rules view can ask of the server. A draft lives in its own tab, and comes with each call as text."""

from dataclasses import asdict
from typing import Any, Literal

from alias_em.editing import Diff
from alias_em.editing.trial import Flips
from alias_em.learning.features import default_calls
from alias_em.rules.drawing import svg
from alias_em.rules.edits import is_points, parts_of
from alias_em.rules.nodes import walk
from alias_em.rules.text import Draft
from alias_em.rules.wording import (
    Kinds,
    condition_words,
    field_words,
    is_distance,
    is_ratio,
    is_yes_no,
    leaf_words,
    measure_words,
    sentence,
)
from alias_em.web.pairs import pairs_json
from alias_em.web.workbench import Workbench
from alias_engine.language.parser import parse_condition
from alias_engine.language.printer import format_condition, format_measure, format_signed
from alias_engine.language.rules import DUPLICATE_FROM, Condition, Leaf, Measure, Node, Points, Sum, Term
from alias_similarity.errors import AliasError
from alias_similarity.fields import Column
from alias_similarity.similarity import call

_EXAMPLES = 6
Edit = Literal["set_threshold", "set_function", "flip", "prune", "split", "pin", "always", "never", "remove"]


def saved(bench: Workbench) -> dict[str, Any]:
    """The project's rules and their versions. `proposal` is a learned version that waits, as it undoes an edit."""
    rules, versions = bench.project.rules(), bench.project.versions()
    waiting = versions[-1].number if versions and versions[-1].how == "proposed" else None
    listed = [{**asdict(each), "rules": None, "text": each.rules.text} for each in reversed(versions)]
    return {"text": rules.text if rules else None, "versions": listed, "proposal": waiting}


def describe(bench: Workbench, text: str) -> dict[str, Any]:
    draft = _draft(bench, text)
    rules, source, kinds = draft.parsed, draft.source, draft.parsed.schema.kinds
    with bench.editor_lock:
        inspection = bench.editor.inspect(draft)
        notes = {path: each.describe(inspection.exact) for path, each in inspection.support().items()}
    nodes = {
        path: {
            **_node_json(node, kinds),
            "line": source.lines[path],
            "pinned": path in source.pins,
            "support": notes[path],
        }
        for path, node in walk(rules.tree)
    }
    return {
        "plain": draft.plain(),
        "svg": svg(rules, notes, source.pins),
        "nodes": nodes,
        "always": [_condition_json(each, kinds) for each in rules.always],
        "never": [_condition_json(each, kinds) for each in rules.never],
        "sums": [_measure_json(each) for each in dict.fromkeys(rules.measures()) if isinstance(each, Sum)],
    }


def inspect(bench: Workbench, text: str, path: str, part: int = 0) -> dict[str, Any]:
    """A histogram and example pairs for the node at `path`. `part` counts the comparisons in its condition."""
    draft = _draft(bench, text)
    comparison = None if isinstance(draft.node(path)[1], Leaf) else draft.comparison(path, part)[2]
    with bench.editor_lock:
        inspection = bench.editor.inspect(draft)
        histogram = comparison and asdict(inspection.histogram(path, comparison))
        sides = (
            {"Pairs that go yes": path + "y", "Pairs that go no": path + "n"} if comparison else {"Example pairs": path}
        )
        examples = {
            title: pairs_json(inspection.examples(each, _EXAMPLES // len(sides))) for title, each in sides.items()
        }
        disagreeing = inspection.disagreeing(path)
    return {"histogram": histogram, "examples": examples, "disagreeing": pairs_json(disagreeing[:_EXAMPLES])}


def suggest(bench: Workbench, text: str, path: str) -> list[dict[str, Any]]:
    draft = _draft(bench, text)
    with bench.session_lock, bench.editor_lock:
        bench.session.refresh()
        found = bench.editor.suggest(path, draft)
    conditions = (parse_condition(each.condition, draft.parsed, draft.functions) for each in found)
    return [
        {**asdict(each), **_condition_json(own, draft.parsed.schema.kinds)}
        for each, own in zip(found, conditions, strict=True)
    ]


def functions(bench: Workbench) -> list[dict[str, Any]]:
    """The measures that the page offers for building a condition without typing."""
    session = bench.session
    facts = [call(name, Column(column)) for column in session.kinds for name in ("same", "missing")]
    return [_measure_json(each) for each in dict.fromkeys([*facts, *default_calls(session.records, session.functions)])]


def edit(
    bench: Workbench,
    text: str,
    action: Edit,
    path: str = "",
    part: int = 0,
    code: str = "",
    threshold: float = 0,
    on: bool = True,
    setting: Literal["always", "never"] = "always",
) -> str:
    """The rules' `text` after one `action` on the node at `path`, or on the comparison numbered `part` in it.

    `code` is a condition or a function. `on` is whether to pin, or to prune to a duplicate. `setting` is the list that
    "remove" takes a condition from.
    """
    draft = _draft(bench, text)
    with bench.editor_lock:
        return {
            "set_threshold": lambda: draft.set_threshold(path, threshold, part),
            "set_function": lambda: bench.editor.set_function(draft, path, code, part),
            "flip": lambda: draft.flip(path),
            "prune": lambda: draft.prune(path, duplicate=on),
            "split": lambda: draft.split(path, code),
            "pin": lambda: draft.pin(path, on),
            "always": lambda: draft.always(code),
            "never": lambda: draft.never(code),
            "remove": lambda: draft.remove(setting, code),
        }[action]().text


def preview(bench: Workbench, text: str, before: str) -> dict[str, Any]:
    with bench.editor_lock:
        return _diff_json(bench.editor.preview(_draft(bench, text), _draft(bench, before)))


def dial(bench: Workbench, text: str) -> dict[str, Any]:
    """Every notch of the dial of the rules' `text`, most careful first.

    Each has its text, its pairs, how many the very next notch `parts` or `joins`, and the pairs at its margins.
    """
    draft = _draft(bench, text)
    with bench.dial_lock:
        found = bench.editor.dial(0, draft)
    notches = [
        {
            "position": draft.dial_settings.position + turn,
            "text": notch.rules.text,
            "pairs": notch.pairs,
            "parts": notch.parts and notch.parts.count * (notch.parts.notches == 1),
            "joins": notch.joins and notch.joins.count * (notch.joins.notches == 1),
            "margins": [{"title": title, "examples": pairs_json(own)} for title, own in notch.margins(found.exact)],
        }
        for turn, notch in found.notches.items()
    ]
    return {"notches": notches, "exact": found.exact, "notes": found.notes}


def save(bench: Workbench, text: str, begun_from: str) -> dict[str, Any]:
    """Save the rules' `text`, which is an edit of the text `begun_from`."""
    with bench.editor_lock:
        bench.editor.save(_draft(bench, text, begun_from))
    return saved(bench)


def restore(bench: Workbench, version: int) -> dict[str, Any]:
    bench.editor.restore(version)
    return saved(bench)


def _draft(bench: Workbench, text: str, begun_from: str | None = None) -> Draft:
    """A draft from text that the page sent. It is never taken for a path, so the page cannot name a file."""
    draft = Draft(text, "rules.txt", tuple(bench.session.functions), begun_from)
    if draft.parsed.link and not bench.session.dataset.is_link:
        raise AliasError("These rules link two lists, and this project has one. Take out the `link` line.")
    return draft


def _node_json(node: Node, kinds: Kinds) -> dict[str, Any]:
    if isinstance(node, Leaf):
        joins = node.probability >= DUPLICATE_FROM
        return {"leaf": node.verdict, "words": leaf_words(node), "joins": joins, "probability": node.probability}
    parts = [
        {**_measure_json(each.measure), "operator": each.operator, "threshold": each.threshold}
        for each in parts_of(node.condition)
    ]
    return {**_condition_json(node.condition, kinds), "parts": parts}


def _condition_json(condition: Condition, kinds: Kinds) -> dict[str, str]:
    return {"code": format_condition(condition), "words": sentence(condition_words(condition, kinds))}


def _measure_json(measure: Measure) -> dict[str, Any]:
    if isinstance(measure, Sum):
        about = f"{'points for' if measure.is_points else 'a weighted sum of'} "
        about += "; ".join(map(_term_words, measure.terms))
    else:
        about = measure.similarity.wording
    return {
        "code": format_measure(measure),
        "words": sentence(measure_words(measure)),
        "about": sentence(about),
        "group": "the whole row" if isinstance(measure, Sum) else field_words(measure.fields[0]),
        "ratio": is_ratio(measure),
        "yes_no": is_yes_no(measure),
        "distance": is_distance(measure),
        "points": is_points(measure),
    }


def _term_words(term: Term | Points) -> str:
    if isinstance(term, Term):
        return measure_words(term.call)
    return (
        f"{measure_words(term.call)} ({format_signed(round(term.most - term.span, 1))} to {format_signed(term.most)})"
    )


def _flips_json(flips: Flips) -> dict[str, Any]:
    return {"count": flips.count, "examples": pairs_json(flips.examples)}


def _diff_json(change: Diff) -> dict[str, Any]:
    plain = ("before", "after", "exact", "answers", "agreeing", "notes", "problem", "text", "unchanged")
    final = change.clusters
    return {
        **{name: getattr(change, name) for name in plain},
        "clusters": final
        and {
            "before": final.before,
            "after": final.after,
            "joined": _flips_json(final.joined),
            "parted": _flips_json(final.parted),
        },
        "overruled": list(map(asdict, change.overruled)),
        "gained": _flips_json(change.gained),
        "lost": _flips_json(change.lost),
        "now_disagree": {"count": len(change.now_disagree), "examples": pairs_json(change.now_disagree[:50])},
        "now_agree": len(change.now_agree),
    }


CALLS = [saved, describe, inspect, suggest, functions, edit, preview, dial, save, restore]
