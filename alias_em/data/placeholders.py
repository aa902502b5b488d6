"""Placeholders that a list has and its rules do not name: they are read as blank too, and the user is told."""

from dataclasses import replace

from alias_engine.language.checksums import was_listed
from alias_engine.language.rules import RuleSet
from alias_similarity.columns.placeholders import placeholders_in
from alias_similarity.fields import quoted
from alias_similarity.kind import Schema
from alias_similarity.records.distinct_rows import DistinctRows
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.normalise import as_bare


def with_placeholders(rules: RuleSet, schema: Schema, rows: DistinctRows, lone: bool = False) -> Schema:
    """The schema with the placeholders of these rows. One that a person took out of learned rules is a value.

    With `lone`, a placeholder counts on a single row too, as the rows will meet others.
    """
    missing, real = (
        {name: texts for name, texts in each.items() if name in rows.columns}
        for each in (schema.treat_as_missing, schema.treat_as_value)
    )
    for name in rows.columns:
        found = placeholders_in(rows.sampled(name), schema.kinds.get(name), lone)
        known = _bare([*missing.get(name, ()), *real.get(name, ())]) if found else []
        for text, bare in zip(found, _bare(list(found)) if found else [], strict=True):
            if bare not in known:
                listing = real if was_listed(rules, name, text) else missing
                listing[name] = (*listing.get(name, ()), text)
    return replace(schema, treat_as_missing=missing, treat_as_value=real)


def placeholder_notes(rules: RuleSet, schema: Schema) -> list[str]:
    """A sentence on what the schema reads as blank beyond what the rules say, if it does."""
    found = [
        f"{quoted(text)} in {quoted(name)}"
        for name, texts in schema.treat_as_missing.items()
        for text in texts
        if text not in rules.schema.treat_as_missing.get(name, ())
    ]
    return [f"Also read as blank: {', '.join(found)}. If one is real, list it in treat_as_value."] if found else []


def _bare(texts: list[str]) -> list[str]:
    return as_bare(Texts.of(texts)).strings()
