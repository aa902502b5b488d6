"""A user's own function as a similarity: plain Python, numba or a rapidfuzz scorer."""

import functools
import keyword
import runpy
import sys
import traceback
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.process import cpdist
lazy import numba

from alias_similarity.errors import AliasError
from alias_similarity.fields import SLICES, TRANSFORMS
from alias_similarity.functions import BUILT_INS
from alias_similarity.records.values import Values, contents
from alias_similarity.runtime.arrays import Array, Ids, Ragged, Scores, offsets_of
from alias_similarity.runtime.hashing import combine, number
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.similarity import Scorer, Signer, Similarity
from alias_similarity.text.forms import Form

Function = Callable[..., Any]
Key = Callable[[Any], Hashable]
_KEYWORDS = ("joined", "across", "duplicate", "unsure", "distinct", *SLICES)


@dataclass(frozen=True)
class UserSimilarity(Similarity):
    function: Function = field(kw_only=True)

    @property
    def stands_alone(self) -> bool:
        return not self.distance

    def __call__(self, left: Any, right: Any) -> Any:
        return self.function(left, right)


@checks_keywords
def similarity(
    *columns: Any, name: str | None = None, distance: bool = False, as_written: bool = False, key: Key | None = None
) -> Any:
    """Make a function of two values into a similarity that is learned from, printed and applied like a built-in.

    `columns` names the column that it is for, or several to receive each record's values as a tuple. With none, the
    learner tries it on every text and code column. A function that exists already can come first:
    `similarity(rapidfuzz.fuzz.token_set_ratio, "name")`.

    `name` is what rules call it, by default the function's own name. Give one for a lambda, or if the rules already
    use that name for something else.

    Values arrive as text in lower case, without accents, unless `as_written`. None is ever blank. The function
    returns a number or a truth value that is higher for values more alike (lower, if `distance`), or None.

    `key` is a function of one value. Values whose keys differ count as missing to each other without a call,
    which lets the engine index the function.

    >>> @similarity("email")
    ... def same_domain(a, b):
    ...     return a.rpartition("@")[2] == b.rpartition("@")[2]
    >>> same_domain("ann@example.com", "bo@example.com")
    True
    """
    if not (columns and callable(columns[0])):
        return lambda function: similarity(
            function, *columns, name=name, distance=distance, as_written=as_written, key=key
        )
    function, *names = columns
    name = name or getattr(function, "__name__", "")
    check_name(name, "similarity")
    if not all(isinstance(column, str) for column in names):
        raise AliasError(f'Give {name} its columns by name, as in @similarity("first_name", "surname").')
    scorer: type[_PythonScorer] = _PythonScorer
    if (getattr(function, "__module__", "") or "").startswith("rapidfuzz"):
        scorer, distance = _RapidfuzzScorer, distance or function.__name__.endswith("distance")
    elif "numba" in sys.modules and sys.modules["numba"].extending.is_jitted(function):
        scorer = _NumbaScorer
    return UserSimilarity(
        name,
        (function.__doc__ or name).strip().partition("\n")[0],
        functools.partial(scorer, name, function, key),
        cost=scorer.cost,
        form=Form.WRITTEN if as_written else Form.PUNCTUATED,
        arity="several",
        missing_by_pair=True,
        signed=True,
        distance=distance,
        own_columns=tuple(names),
        function=function,
    )


def check_name(name: str, maker: str) -> None:
    """Refuse a name by which rules could not call a user's function. `maker` is the decorator that takes it."""
    taken = [
        *_KEYWORDS,
        *(each.name for each in BUILT_INS.values() if not each.gives_way),
        *(each for each in TRANSFORMS if not TRANSFORMS[each].is_part),
    ]
    if not name.isidentifier() or keyword.iskeyword(name) or name in taken:
        raise AliasError(f'Rules cannot call a function named "{name}". Pass name="..." to {maker}().')


def run_file(path: Path) -> dict[str, Any]:
    """Run a Python file that the user named, and return its names."""
    if not path.is_file():
        raise AliasError(f"There is no function file {path}.")
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise AliasError(f"{place}: {type(error).__name__}: {error}") from error


def load_functions(path: Path) -> list[Similarity]:
    if not (found := [value for value in run_file(path).values() if isinstance(value, UserSimilarity)]):
        raise AliasError(f"{path} defines no similarity. Put @alias_em.similarity or @alias_em.kind above a function.")
    return list(dict.fromkeys(found))


class _PythonScorer(Scorer):
    """Calls the function once for each distinct pair of values in a batch."""

    cost = 2000

    def __init__(self, name: str, function: Function, key: Key | None, *fields: Values) -> None:
        self._name, self._function, self._fields = name, function, fields
        self._filled = np.logical_and.reduce([values.codes >= 0 for values in fields])
        self._content = contents(fields)
        self._groups = np.zeros(len(self._filled), np.int32)
        if key is not None:
            repeats, firsts = number(self._content)
            groups, numbers = np.zeros(len(firsts), np.int32), {}  # type: Ids, dict[Hashable, int]
            filled = np.flatnonzero(self._filled[firsts])
            groups[filled] = [
                numbers.setdefault(self._call(key, value), len(numbers)) for value in self._arguments(firsts[filled])
            ]
            self._groups = groups[repeats]
        self._has_key = key is not None

    def signers(self, bound: float) -> list[Signer]:
        return [lambda records: Ragged.of_some(combine(self._groups[records]), self._filled[records])] * self._has_key

    def score(self, left: Ids, right: Ids) -> Scores:
        scores = np.full(len(left), np.nan)
        present = np.flatnonzero(self._filled[left] & self._filled[right] & (self._groups[left] == self._groups[right]))
        left, right = left[present], right[present]
        # The values, not the rows, decide which comes first: that makes any function symmetric.
        swap = self._content[left] > self._content[right]
        left, right = np.where(swap, right, left), np.where(swap, left, right)
        repeats, firsts = number(combine(self._content[left], self._content[right]))
        batch = self._score_batch if len(self._fields) == 1 else self._score_each
        scores[present] = batch(left[firsts], right[firsts])[repeats]
        scores[np.isinf(scores)] = np.nan
        return scores

    def _score_batch(self, left: Ids, right: Ids) -> Scores:
        return self._score_each(left, right)

    def _score_each(self, left: Ids, right: Ids) -> Scores:
        pairs = zip(self._arguments(left), self._arguments(right), strict=True)
        return np.array([self._call(self._as_score, a, b) for a, b in pairs], np.float64)

    def _as_score(self, a: Any, b: Any) -> float:
        if isinstance(result := self._function(a, b), str):
            raise TypeError(f"it returned the text {result!r}, not a number")
        return np.nan if result is None else float(result)

    def _call(self, function: Function, *values: Any) -> Any:
        try:
            return function(*values)
        except Exception as error:
            shown, cause = " and ".join(map(repr, values)), f"{type(error).__name__}: {error}"
            raise AliasError(f"Your function {self._name} failed on {shown}: {cause}") from error

    def _arguments(self, records: Ids) -> Sequence[Any]:
        columns = [values.texts.take(values.codes[records]).strings() for values in self._fields]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


class _RapidfuzzScorer(_PythonScorer):
    cost = 600

    def _score_batch(self, left: Ids, right: Ids) -> Scores:
        try:
            return cpdist(self._arguments(left), self._arguments(right), scorer=self._function, dtype=np.float64)
        except Exception:
            return self._score_each(left, right)  # which finds the pair that fails


class _NumbaScorer(_PythonScorer):
    cost = 300

    def _score_batch(self, left: Ids, right: Ids) -> Scores:
        text, offsets = self._fields[0].prepared(_as_one_string)
        codes, scores = self._fields[0].codes, np.empty(len(left))
        try:
            _compiled_loop(self._function)(text, offsets, codes[left], codes[right], scores)
        except Exception:
            return self._score_each(left, right)  # which finds the pair that fails
        return scores


def _as_one_string(values: Values) -> tuple[str, Array]:
    """numba slices a string without copying it."""
    return values.texts.items.tobytes().decode(), offsets_of(values.texts.lengths())


@functools.cache
def _compiled_loop(function: Function) -> Callable[..., None]:
    @numba.njit(nogil=True)
    def loop(text: str, offsets: Array, left: Ids, right: Ids, scores: Scores) -> None:
        for pair in range(len(left)):
            a, b = left[pair], right[pair]
            result = function(text[offsets[a] : offsets[a + 1]], text[offsets[b] : offsets[b + 1]])
            if result is None:
                scores[pair] = np.nan
            else:
                scores[pair] = result

    return loop
