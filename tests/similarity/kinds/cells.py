"""Shorthands for the tests of kinds."""

from alias_similarity.kind import ColumnSample
from alias_similarity.kinds import kind_of
from alias_similarity.runtime.texts import Texts
from tests.helpers import score


def forms(kind, texts):
    return kind.normalise(Texts.of(texts)).strings()


def recognised(texts, name="x"):
    return kind_of(ColumnSample(name, list(texts), len(texts), len(texts))).name


def compared(kind, a, b, measure='same("x")'):
    return score(measure, f'columns = {{"x": "{kind}"}}', x=[a, b])
