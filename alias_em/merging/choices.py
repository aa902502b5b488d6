"""The ways to choose one value of a column for each cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alias_em.merging.members import Members
from alias_similarity.errors import AliasError, unknown
from alias_similarity.runtime.arrays import Array, Ids, Mask, Ragged
from alias_similarity.runtime.database import query, to_arrow
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.texts import Texts
from alias_similarity.text.normalise import as_punctuated

Choice = str | Callable[[list[Any]], Any]
SEPARATOR = "|"
NAMES = ("frequent", "longest", "latest", "priority", "all")


@dataclass(frozen=True)
class Frequent:
    """Chooses the most frequent informative value of the rows that take precedence, in its most frequent spelling."""

    members: Members
    precedence: Sequence[Array] = ()
    ranks_rows = True

    def preferred(self, names: Sequence[str]) -> Sequence[Array]:
        """The merits of a row's values in these columns that come before their votes."""
        return self.precedence

    def rows(self, name: str, allowed: Mask | None = None, incumbent: Mask | None = None) -> Array:
        """The row to take a column's value from in each cluster, among those `allowed`.

        A value needs more votes than the `incumbent` to replace it.
        """
        members = self.members
        merits = [allowed, members.informative(name), members.lengths(name) > 0, *self.preferred([name])]
        spellings = map(members.agreeing, (members.folded(name), members.hashes(name)))
        merits += [members.votes(name), incumbent, *spellings, *members.tie_breaks([name])]
        return members.best(each for each in merits if each is not None)


class Longest(Frequent):
    ranks_rows = False

    def preferred(self, names: Sequence[str]) -> Sequence[Array]:
        return [np.sum([self.members.lengths(name) * self.members.informative(name) for name in names], axis=0)]


@dataclass(frozen=True)
class AllValues:
    """Joins all of a cluster's different values into one text."""

    members: Members

    def values(self, name: str) -> pa.Array:
        members, texts = self.members, self.members.all_texts(name)
        rows = np.flatnonzero(members.all_informative(name))
        rows = rows[number(combine(members.all_cluster_of, as_punctuated(texts).hashes())[rows])[1]]
        return listed(texts.take(rows), members.all_cluster_of[rows], len(members.all_firsts))


@dataclass(frozen=True)
class UserFunction:
    """Chooses by a user's function, which is not called for a cluster with no informative value."""

    members: Members
    function: Callable[[list[Any]], Any]

    def values(self, name: str) -> pa.Array:
        members, title = self.members, getattr(self.function, "__name__", "")
        rows = np.flatnonzero(members.all_informative(name))
        grouped = Ragged.of_owners(members.all_cluster_of[rows], rows, len(members.all_firsts))
        values, results = members.column(name).take(to_arrow(grouped.items)).to_pylist(), []
        for start, stop in zip(grouped.offsets[:-1].tolist(), grouped.offsets[1:].tolist(), strict=True):
            try:
                results.append(self.function(values[start:stop]) if stop > start else None)
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise AliasError(f"Your function {title} failed on {values[start:stop][:10]}: {cause}") from error
        try:
            return pa.array(results)
        except (pa.ArrowException, OverflowError) as error:
            raise AliasError(f'Your function {title} must give "{name}" values of one type: {error}') from error


def read_choice(choice: Choice, members: Members) -> Frequent | AllValues | UserFunction:
    """The chooser that a `take` or a `default` names, such as "latest:updated"."""
    if callable(choice):
        return UserFunction(members, function=choice)
    match [part.strip() for part in str(choice).partition(":")[::2]]:
        case ["frequent", ""]:
            return Frequent(members)
        case ["longest", ""]:
            return Longest(members)
        case ["all", ""]:
            return AllValues(members)
        case ["latest", column] if column:
            return Frequent(members, [members.moments(column)])
        case ["priority", order] if "=" in order:
            column, _, sources = order.partition("=")
            return Frequent(members, [_priorities(members, column.strip(), sources.split(","))])
        case [name, _] if name in NAMES:
            usage = {"latest": "latest:DATE_COLUMN", "priority": "priority:COLUMN=FIRST,SECOND"}.get(name, name)
            raise AliasError(f'"{choice}" should be {usage}.')
    raise AliasError(f"{unknown('way to merge named', str(choice), NAMES)} For your own, pass --functions FILE.py.")


def listed(texts: Texts, owners: Ids, count: int) -> pa.Array:
    """Join the texts of each of `count` owners, in order. Any with the separator or a quote is quoted, as in CSV."""
    grouped = Ragged.of_owners(owners, np.arange(len(owners)), count)
    sql = f"""SELECT if(regexp_matches(value, '["{SEPARATOR}]'), '"' || replace(value, '"', '""') || '"', value)
              FROM input"""
    items = Texts.from_arrow(query(sql, value=texts.take(grouped.items).to_arrow()).column(0)).to_arrow()
    return pc.binary_join(
        pa.LargeListArray.from_arrays(to_arrow(grouped.offsets), items), Texts.of([SEPARATOR]).to_arrow()[0]
    )


def _priorities(members: Members, column: str, sources: list[str]) -> Array:
    """Each row's priority: higher for a source that is named earlier, and 0 for one that is not named."""
    held = as_punctuated(members.all_texts(column)).hashes()
    priorities = np.zeros(len(held))
    for place, (source, wanted) in enumerate(zip(sources, as_punctuated(Texts.of(sources)).hashes(), strict=True)):
        if len(held) and not (held == wanted).any():
            known = members.all_texts(column).take(number(held)[1][:20]).strings()
            raise AliasError(f'"{column}": {unknown("value", source.strip(), filter(None, known))}')
        priorities = np.maximum(priorities, (held == wanted) * (len(sources) - place))
    return priorities[members.rows]
