"""Turns a mistyped keyword argument into an error that offers the nearest right one."""

import functools
import inspect
import re
from annotationlib import Format
from collections.abc import Callable
from typing import Any, cast

from alias_similarity.errors import AliasError, unknown


def checks_keywords[Checked: Callable[..., Any]](public: Checked) -> Checked:
    """Decorate a function, or a class with its public methods, to raise AliasError for a keyword that it lacks.

    >>> checks_keywords(lambda quiet=False: quiet)(quite=True)
    Traceback (most recent call last):
    alias_similarity.errors.AliasError: <lambda>: There is no option "quite". Did you mean "quiet"?
    """
    if inspect.isclass(public):
        for name, member in list(vars(public).items()):
            if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
                setattr(public, name, checks_keywords(member))
        return public
    known = keywords_of(public)

    @functools.wraps(public)
    def checked(*arguments: Any, **given: Any) -> Any:
        for name in given:
            if name not in known:
                raise AliasError(f"{public.__qualname__.removesuffix('.__init__')}: {unknown('option', name, known)}")
        return public(*arguments, **given)

    return cast(Checked, checked)


def keywords_of(function: Callable[..., Any]) -> list[str]:
    """The keywords that a function takes. Its `**options`, if any, must be typed as `Unpack` of a TypedDict."""
    names: list[str] = []
    # As text, which is all that a module with postponed annotations has.
    for each in inspect.signature(function, annotation_format=Format.STRING).parameters.values():
        if each.kind is each.VAR_KEYWORD:
            options = re.fullmatch(r"Unpack\[(\w+)\]", str(each.annotation))
            assert options, f"{function.__qualname__} has untyped options"
            names += inspect.unwrap(function).__globals__[options[1]].__annotations__
        elif each.kind is not each.VAR_POSITIONAL and each.name != "self":
            names.append(each.name)
    return names
