"""Where learning starts: this run's options, over what the rules file says, over what the project remembers."""

from collections.abc import Sequence
from dataclasses import replace

from alias_em.data.column_summary import column_note
from alias_em.data.dataset import Dataset
from alias_em.project.folder import Project, Settings
from alias_em.project.versions import Version
from alias_em.rules.identical import parts_identical_rows
from alias_engine.language.rules import Comparison, Condition, Leaf, RuleSet
from alias_similarity.errors import AliasError
from alias_similarity.fields import Column
from alias_similarity.functions import BUILT_INS
from alias_similarity.kind import Schema
from alias_similarity.kinds import kind_named
from alias_similarity.kinds.user import own_kinds
from alias_similarity.similarity import Call, Similarity


def base_rules_and_settings(
    project: Project, given: Settings, functions: Sequence[Similarity]
) -> tuple[RuleSet, Settings]:
    """Rules that hold all that the user decided and nothing learned, and the settings to remember."""
    saved = project.settings
    # A rules file outranks the settings that it came from, unless learning has begun again since.
    current = project.rules()
    earlier = project.parse(current, functions) if current else RuleSet(Leaf("distinct", 0))
    pending = Settings() if current and saved.finished else saved
    settings = replace(
        given,
        id=given.id or saved.id,
        ignore=list(dict.fromkeys([*(name for name in saved.ignore if name not in given.kinds), *given.ignore])),
        kinds=pending.kinds | given.kinds,
        within=given.within or pending.within,
        right_columns=pending.right_columns | given.right_columns,
        link=(pending.link or earlier.link or given.link) if given.link == "one-to-one" else given.link,
        function_files=given.function_files or saved.function_files,
    )
    own = own_kinds(functions)
    kinds = {**earlier.schema.kinds, **{name: kind_named(kind, own) for name, kind in settings.kinds.items()}}
    if earlier.schema.kinds:  # a column taken out of the file stays out
        settings.ignore.extend(name for name in saved.columns if name not in [*kinds, *settings.ignore])
    within = (
        Comparison(Call(BUILT_INS["same"], tuple(map(Column, settings.within)))) if settings.within else earlier.within
    )
    base = replace(
        earlier,
        tree=Leaf("distinct", 0),
        schema=replace(
            earlier.schema,
            kinds={name: kind for name, kind in kinds.items() if name not in (*settings.ignore, settings.id)},
        ),
        own_kinds=own,
        candidates=None,
        rank_by=None,
        within=within,
        link=settings.link,
        right_columns={**earlier.right_columns, **settings.right_columns},
    )
    return base, settings


def without_learned_never(rules: RuleSet, project: Project, functions: Sequence[Similarity]) -> RuleSet:
    """The rules without the `never` that learning wrote for identical rows. One that the user wrote stays."""

    def never_of(version: Version) -> tuple[Condition, ...]:
        try:
            return version.rules.parse(functions).never
        except AliasError:  # an early version may name a function that is no longer given
            return ()

    def learned(condition: Condition) -> bool:
        how = "edited"
        for version in reversed(project.versions()):  # back to the version that brought it in
            if condition in never_of(version):
                how = version.how
            elif version.how != "proposed":
                break
        return how != "edited"

    kept = (each for each in rules.never if not (parts_identical_rows(each) and learned(each)))
    return replace(rules, never=tuple(kept))


def describe(dataset: Dataset, schema: Schema) -> str:
    """The columns as the learner sees them."""
    notes = {}
    for name in dataset.tables[0].names:
        if name in schema.kinds:
            order = f", {schema.date_order[name]}" if name in schema.date_order else ""
            blanks = ", ".join(f'"{text}"' for text in schema.treat_as_missing.get(name, ()))
            order += f', with "{other}" on the right' if (other := dataset.right_columns.get(name)) else ""
            notes[name] = f"{schema.kinds[name]}{order}{f'; read as blank: {blanks}' if blanks else ''}"
        else:
            notes[name] = column_note(dataset, name) or "left out"
    width = min(max(map(len, notes)), 32)
    heading = f"{dataset.title}: {len(dataset):,} rows. To change a column's kind, pass --kind COLUMN=KIND."
    return "\n".join([heading, *(f"  {name:<{width}}  {note}" for name, note in notes.items())])
