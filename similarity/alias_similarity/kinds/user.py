"""A user's own kind of value, made from a function that gives each value its one spelling."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from alias_similarity.errors import AliasError, unknown
from alias_similarity.functions import BUILT_INS
from alias_similarity.functions.equality import Same
from alias_similarity.functions.user import UserSimilarity, check_name
from alias_similarity.kind import ColumnSample, Kind, Topic
from alias_similarity.kinds import KINDS
from alias_similarity.kinds.code import CODE
from alias_similarity.records.values import Values
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Plain, Scorer, Similarity
from alias_similarity.text.forms import Form
from alias_similarity.text.normalise import as_words

Normaliser = Callable[[str], str | None]
_MOST = 0.8  # of a column's values


@dataclass(frozen=True)
class UserKind(UserSimilarity):
    """It travels with the user's similarities. As one, it says whether two values have the same spelling."""

    kind: Kind = field(kw_only=True)

    def __call__(self, *values: Any) -> Any:
        return self.function(*values)


@checks_keywords
def kind(
    function: Normaliser | None = None,
    *,
    name: str | None = None,
    compare: Iterable[str] = ("edit", "nearly_same"),
    recognise: Callable[[str], bool] | None = None,
) -> Any:
    """Make a function into a kind of column, which is recognised, compared, indexed and merged like a built-in one.

    Args:
        function: Gets a value as written, never a blank, and returns its one spelling. If it returns None, the value
            is not of this kind and is compared as text.
        name: What `--kind` and the rules' `columns` call it. By default, the function's name.
        compare: The built-in similarities that learning tries on the spellings, beside `same` and `rarity`.
        recognise: Says whether a value is of this kind. By default, those are for which `function` returns a text.
            A column gets the kind if four in five of its values are.

    >>> @kind
    ... def orcid(text):
    ...     digits = text.rpartition("/")[2].replace("-", "")
    ...     return digits if len(digits) == 16 else None
    >>> orcid("https://orcid.org/0000-0002-1825-0097")
    '0000000218250097'
    """
    if function is None:
        return partial(kind, name=name, compare=compare, recognise=recognise)
    if not callable(function):
        raise AliasError('Write @alias_em.kind above a function, or @alias_em.kind(name="...").')
    called = (name or getattr(function, "__name__", "")).lower().replace(" ", "_").replace("-", "_")
    check_name(called, "kind")
    if (title := called.replace("_", " ")) in [each.name for each in KINDS]:
        raise AliasError(f'"{title}" is a built-in kind. Pass name="..." to kind().')
    functions = (compare,) if isinstance(compare, str) else tuple(compare)
    for each in functions:
        if each not in BUILT_INS:
            raise AliasError(f"Your kind {title}: {unknown('built-in function', each, BUILT_INS)}")
    normalise, wording = partial(_normalise, title, function), (function.__doc__ or title).strip().partition("\n")[0]
    recognises = partial(_recognises, title, recognise or function)
    own = Kind(title, wording, recognises, normalise, functions, shortenings=CODE.shortenings, topic=Topic.IDENTIFIER)
    return UserKind(
        called,
        wording,
        partial(_same_spelling, normalise),
        cost=5,
        phrase=f"same {title} in {{}}",
        plain=Plain(levels={1: f"is the same {title}", 0: f"is another {title}"}),
        form=Form.WRITTEN,
        yes_no=True,
        function=function,
        kind=own,
    )


def own_kinds(functions: Iterable[Similarity]) -> tuple[Kind, ...]:
    """The kinds among a user's functions."""
    return tuple(each.kind for each in functions if isinstance(each, UserKind))


def _call(title: str, function: Callable[[str], Any], text: str) -> Any:
    try:
        return function(text)
    except Exception as error:
        raise AliasError(f"Your kind {title} failed on {text!r}: {type(error).__name__}: {error}") from error


def _recognises(title: str, function: Callable[[str], Any], sample: ColumnSample) -> bool:
    return sum(bool(_call(title, function, text)) for text in sample.texts) >= _MOST * len(sample.texts)


def _normalise(title: str, function: Normaliser, texts: Texts) -> Texts:
    def spellings(distinct: Texts) -> Texts:
        found = [_call(title, function, text) for text in distinct.strings()]
        plain = as_words(distinct).strings()
        return Texts.of(" ".join(str(own or "").split()) or text for own, text in zip(found, plain, strict=True))

    return texts.change(texts.sizes() > 0, spellings)


def _same_spelling(normalise: Callable[[Texts], Texts], written: Values) -> Scorer:
    return Same(written.map(normalise))
