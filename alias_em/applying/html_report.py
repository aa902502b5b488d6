"""A result as one page to hand on. It runs no script and fetches nothing."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np

from alias_em.applying.summary import Summary
from alias_em.data.dataset import Dataset
from alias_em.project.audit import Audit
from alias_em.rules.drawing import svg
from alias_em.rules.nodes import walk
from alias_em.rules.plain import plain_text
from alias_em.rules.text import Rules
from alias_engine.execution import Run
from alias_engine.language.printer import format_leaf
from alias_engine.language.rules import Leaf, Node
from alias_similarity.runtime.arrays import Array

DOUBTFUL_CLUSTERS, ROWS_SHOWN, CHARACTERS_SHOWN = 20, 8, 200
_SIZES_FROM = (1, 2, 3, 4, 5, 6, 11, 21, 51, 101, 1001)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem }
h1 { margin-bottom: 0; overflow-wrap: anywhere } h2 { margin-top: 2.2rem; border-bottom: 1px solid #d8dde5 }
h3 { font-size: 1em; margin: 1.4rem 0 .2rem } p { max-width: 48rem } .quiet, th { color: #566173; font-weight: normal }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin: 1rem 0 }
.figures b { display: block; font-size: 1.7em }
.wide, pre { overflow-x: auto } .wide svg { max-width: 100%; height: auto } pre { background: #f4f6f9; padding: 1rem }
.plain { margin: 0; min-height: .6em; overflow-wrap: anywhere } .listed { padding-left: 2.5em; text-indent: -1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .2rem 1rem .2rem 0; border-bottom: 1px solid #e8ebf0 }
.number { text-align: right } .bar { display: inline-block; height: .7em; min-width: 1px; background: #3b6fd4 }
mark { background: #fff1b8 } section section { break-inside: avoid; font-size: .9em }
section section table { width: max-content } section section td { max-width: 22rem; overflow-wrap: anywhere }
"""


class _Html(str):
    """Markup that is safe as it is. Any other text is escaped."""


@dataclass(frozen=True)
class Contents:
    """The parts of a result that its report shows."""

    dataset: Dataset
    rules: Rules
    run: Run
    summary: Summary
    cluster_ids: Array
    digest: str


def render(result: Contents, audit: Audit | None) -> str:
    """The report's HTML, with the audit's figures if there is one."""
    summary, rules = result.summary, result.run.judge.rules
    title = " and ".join(Path(table.title).name for table in result.dataset.tables)
    figures = {"rows": summary.rows, "clusters": summary.clusters}
    figures |= {"rows that repeat another": summary.rows - summary.clusters, "pairs compared": summary.pairs_compared}
    parts = [
        _tag("h1", f"{'Links between' if result.dataset.is_link else 'Duplicates in'} {title}"),
        _figures({name: f"{count:,}" for name, count in figures.items()}),
        *(_tag("p", line) for note in summary.notes for line in note.splitlines()),
        _section("When two rows are the same", _tag("div", *map(_plain_line, plain_text(rules).splitlines()))),
        _section("Audit", *_audit(audit, result.digest)),
        _section(
            "Rules",
            _tag("div", _Html(svg(rules, dict(_leaf_notes(rules.tree, summary.pairs_per_rule)))), style="wide"),
            _tag("details", _tag("summary", "As text, with every setting"), _tag("pre", result.rules.text)),
        ),
        _section("Pairs per rule", _pairs_per_rule(result)),
        _section("Cluster sizes", _cluster_sizes(result)),
        _section("The most doubtful clusters", *_doubtful(result)),
    ]
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">{_tag("title", title)}<style>{_STYLE}</style>'
    )
    return "\n".join(
        ['<!doctype html>\n<html lang="en">', f"<head>{head}</head>", "<body>", *parts, "</body></html>\n"]
    )


def _plain_line(line: str) -> _Html:
    return _tag("p", line.strip(), style="plain listed" if line.startswith(" ") else "plain")


def _audit(audit: Audit | None, digest: str) -> list[_Html]:
    if audit is None or audit.result != digest:
        state = "These clusters have not been audited." if audit is None else "The last audit was of other clusters."
        return [_tag("p", f"{state} To estimate their precision and recall, run ", _tag("code", "alias-em audit"), ".")]
    estimates = {"precision": audit.precision, "recall": audit.recall}
    figures = {f"{name}, 95% interval {e.low:.3f} to {e.high:.3f}": f"{e.value:.3f}" for name, e in estimates.items()}
    causes = [(each.rule, each.error, each.pairs, each.answers, " and ".join(each.example)) for each in audit.causes]
    return [
        _figures({**figures, "answers": f"{audit.answers:,}"}),
        _table(("Cause", "Error", "Estimated pairs", "Answers that showed it", "Example"), causes)
        if causes
        else _tag("p", "No answer went against the result."),
        _tag("p", audit.recall_against, style="quiet"),
    ]


def _leaf_notes(tree: Node, pairs: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """The drawing's note for each leaf. The tables name a leaf by its line, so the drawing must too."""
    for path, node in walk(tree):
        if isinstance(node, Leaf):
            yield path, node.name + (f": {pairs[node.name]:,} pairs" if node.name in pairs else "")


def _pairs_per_rule(result: Contents) -> _Html:
    counts, leaves = result.summary.pairs_per_rule, {leaf.name: leaf for leaf in result.run.judge.outcomes}
    if not counts:
        return _tag("p", "The rules call no pair a duplicate.")
    most = max(counts.values())
    rows = [
        (name, format_leaf(leaves[name]) if name in leaves else "", pairs, _bar(pairs / most))
        for name, pairs in counts.items()
    ]
    return _table(("Rule", "Verdict", "Pairs", ""), rows)


def _cluster_sizes(result: Contents) -> _Html:
    sizes = np.bincount(result.run.clusters.of_row)
    bands = np.searchsorted(_SIZES_FROM, sizes, side="right") - 1
    clusters, held, rows = np.bincount(bands), np.bincount(bands, sizes), []
    for band in np.flatnonzero(clusters):
        own = sizes[bands == band]
        name = f"{own.min():,}" if own.min() == own.max() else f"{own.min():,} to {own.max():,}"
        rows.append((name, int(clusters[band]), int(held[band]), _bar(held[band] / held.max())))
    return _table(("Rows in a cluster", "Clusters", "Rows", ""), rows)


def _doubtful(result: Contents) -> list[_Html]:
    cluster_of, dataset = result.run.clusters.of_row, result.dataset
    sizes = np.bincount(cluster_of)
    means = np.bincount(cluster_of, result.run.clusters.confidence) / sizes
    unsure = np.flatnonzero(means < 1)
    if not len(unsure):
        return [_tag("p", "No cluster has a confidence below 1.")]
    compared = [name for name in dataset.columns if name in result.run.judge.records.rows.columns]
    about = "Those with the lowest mean confidence, least sure rows first. Marked values differ from the row above."
    parts = [_tag("p", f"{about} Only compared columns are shown.", style="quiet")]
    for cluster in unsure[np.lexsort([-sizes[unsure], means[unsure].round(2)])][:DOUBTFUL_CLUSTERS]:
        every = np.flatnonzero(cluster_of == cluster)
        members = every[np.argsort(result.run.clusters.confidence[every], kind="stable")][:ROWS_SHOWN].tolist()
        values = list(map(dataset.row, members))
        columns = [name for name in compared if any(own[name] for own in values)]
        rows = [
            (
                dataset.id_of(row),
                f"{result.run.clusters.confidence[row]:.2f}",
                *(_value(own[name], above[name]) for name in columns),
            )
            for row, own, above in zip(members, values, [values[0], *values], strict=False)
        ]
        shown = f", of which {ROWS_SHOWN} are shown" if sizes[cluster] > ROWS_SHOWN else ""
        title = f"Cluster {result.cluster_ids[members[0]]}: confidence {means[cluster]:.2f}, {sizes[cluster]:,} rows"
        table = _table((dataset.id_column or "row", "confidence", *columns), rows)
        parts.append(_tag("section", _tag("h3", title + shown), table))
    return parts


def _value(text: str, above: str) -> str:
    shown = text if len(text) <= CHARACTERS_SHOWN else f"{text[:CHARACTERS_SHOWN]}…"
    return _tag("mark", shown) if text and above and text.casefold() != above.casefold() else shown


def _tag(name: str, *children: str, style: str = "") -> _Html:
    inside = "".join(child if isinstance(child, _Html) else escape(child) for child in children)
    opening = f'{name} class="{style}"' if style else name
    return _Html(f"<{opening}>{inside}</{name}>")


def _section(title: str, *children: str) -> _Html:
    return _tag("section", _tag("h2", title), *children)


def _figures(figures: dict[str, str]) -> _Html:
    return _tag("div", *(_tag("div", _tag("b", value), name) for name, value in figures.items()), style="figures")


def _bar(share: float) -> _Html:
    return _Html(f'<span class="bar" style="width: {share * 16:.2f}rem"></span>')


def _table(names: Iterable[str], rows: Sequence[Sequence[str | int]]) -> _Html:
    def cell(tag: str, value: str | int, like: str | int) -> _Html:
        return _tag(tag, f"{value:,}" if isinstance(value, int) else value, style="number" * isinstance(like, int))

    head = _tag("tr", *(cell("th", name, like) for name, like in zip(names, rows[0] if rows else (), strict=False)))
    body = (_tag("tr", *(cell("td", value, value) for value in row)) for row in rows)
    return _tag("div", _tag("table", head, *body), style="wide")
