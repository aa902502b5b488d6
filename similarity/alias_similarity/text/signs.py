"""Punctuation that is part of a value, as in C# and -5, written as a word so that normalising keeps it."""

from alias_similarity.runtime.texts import Texts

MINUS = "minus"
_SIGNS = (
    (r"\b([a-gjqx])[#\x{266f}]", r"\1 sharp "),  # notes and languages; after other letters it means "number"
    (r"(^|[ (\[=:;])[-\x{2212}](\.?\d)", rf"\1 {MINUS} \2"),
    (r"(^|[ (])([a-fo]|ab)[-\x{2212}]($|[,;)])", rf"\1\2 {MINUS}\3"),  # grades and blood groups
)


def with_signs_as_words(punctuated: Texts) -> Texts:
    """
    >>> with_signs_as_words(Texts.of(["c# 7", "lens -2.5", "a-", "kx-5 - 2 #3"])).strings()
    ['c sharp 7', 'lens minus 2.5', 'a minus', 'kx-5 - 2 #3']
    """

    def spelt(some: Texts) -> Texts:
        for sign, words in _SIGNS:
            some = some.substitute(sign, words)
        return some.substitute(" +", " ").substitute("^ | $", "")

    chosen = punctuated.holding(b"#-\xe2")  # the last begins the signs beyond ASCII
    chosen[chosen] = punctuated.take(chosen.nonzero()[0]).matching("|".join(sign for sign, _ in _SIGNS))
    return punctuated.change(chosen, spelt)
