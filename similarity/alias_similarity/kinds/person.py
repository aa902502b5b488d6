"""A person's whole name, in either order."""

import functools

import numpy as np

from alias_similarity.fields import part
from alias_similarity.functions.alignment import Aligner, Alignment
from alias_similarity.functions.names import formal_names, given_names
from alias_similarity.kind import ColumnSample, Kind, Levels, Topic
from alias_similarity.kinds.name import NAME
from alias_similarity.records.values import Values
from alias_similarity.runtime.arrays import Hashes, Ids, Ragged, Scores, ids, offsets_of
from alias_similarity.runtime.hashing import HashIndex
from alias_similarity.runtime.texts import Texts
from alias_similarity.similarity import Plain, Scorer, builtin, call
from alias_similarity.text.alphabets import in_latin
from alias_similarity.text.normalise import as_words
from alias_similarity.text.words import Vocabulary, rotate_words

# Not those that are names too, such as Dean, Major, Hon, Ing and Sig.
_TITLE_WORDS = {
    "man": "mr, mister, sir, herr, dhr, monsieur, sr, senor, shri",
    "woman": "mrs, ms, miss, dame, frau, mevr, mme, mlle, madame, sra, srta, senora, dna, sig ra, smt",
    "": "mx, dr, doctor, prof, professor, rev, revd, reverend, capt, lt, sgt, rabbi, drs, dra, dott, dott ssa, "
    "dipl ing, dr ing, dr med",
}
_DEGREES = ("phd", "ph d", "md", "m d", "dds", "dvm", "esq", "esquire", "mba", "cpa", "rn", "msc", "bsc", "obe", "mbe")
_GENERATIONS = {"jr": "jr", "jnr": "jr", "junior": "jr", "sr": "sr", "snr": "sr", "senior": "sr"}
_GENERATIONS |= {"ii": "ii", "2nd": "ii", "iii": "iii", "3rd": "iii", "iv": "iv", "4th": "iv"}
_TITLES = Vocabulary(first={word: sex for sex, words in _TITLE_WORDS.items() for word in words.split(", ")})
_DEGREE = Vocabulary(last=dict.fromkeys(_DEGREES, ""))
_GENERATION = Vocabulary(last=_GENERATIONS)
_SUFFIX = "(?i:" + "|".join(each.replace(" ", r"\. ?") for each in (*_DEGREES, *_GENERATIONS)) + r")\b\.?"
_TITLE = "(?i:(?:" + "|".join(", ".join(_TITLE_WORDS.values()).split(", ")) + r")\.? )"
_UNSPACED = r"^([\p{Han}\p{Hangul}])([\p{Han}\p{Hangul}]{1,2})$"  # a surname of one character, and a given name

_PEOPLE = r"full ?name|person|contact|customer|client|patient|member|author|owner|фио"
_ANY_NAME = r"name|naam|nom|nombre|nome|имя"
_OF_A_THING = (
    r"company|org\w*|business|site|product|item|street|city|town|place|file|program|school|brand|store|shop|restaurant"
    r"|hotel|job|title"
)


def as_person(texts: Texts) -> Texts:
    """Given names first, no titles or degrees, and one spelling of Junior.

    >>> as_person(Texts.of(["Holt, Dr. Oliver, Jr.", "Mr Oliver Holt Junior PhD", "Holt, Sr.", "Miss"])).strings()
    ['oliver holt jr', 'oliver holt jr', 'holt sr', 'miss']
    """
    words = as_words(texts.change(texts.holding(b","), _given_names_first))
    if words.items.max(initial=0) >= 0xE4:
        words = words.substitute(_UNSPACED, r"\1 \2")
    return words.change(words.holding(b" "), _bare_name)


def _bare_name(words: Texts) -> Texts:
    words = _TITLES.strip(words)
    for _ in range(3):  # In a name of two words, Mba and Obe are surnames.
        words = words.change((_DEGREE.strip(words).sizes() < words.sizes()) & words.matching(" .* "), _DEGREE.strip)
    return _GENERATION.replace(words)


def _given_names_first(texts: Texts) -> Texts:
    texts = texts.substitute(rf", *({_SUFFIX})", r" \1").substitute(rf"^({_TITLE}*)([^,]+),", r"\2, \1")
    return texts.substitute(rf"^([^,]+),([^,]+?)((?: +{_SUFFIX})*)$", r"\2 \1\3")


def _sex_of_title(texts: Texts) -> Texts:
    return _TITLES.find(as_words(texts.change(texts.holding(b","), _given_names_first)))


def _sex_without_given_name(texts: Texts) -> Texts:
    """A title means nothing beside a given name, but is all that tells Mr J. Evans from Mrs J. Evans."""
    found = _sex_of_title(texts)
    rows = np.flatnonzero(found.sizes())
    named = rows[as_person(texts.take(rows)).matching(r"\pL\pL+ \pL\pL")]
    return found.replace(named, Texts.of([""] * len(named)))


generation = part("generation", "Jr or Sr in {}", _GENERATION.find, after=as_person)
mr_or_mrs = part("mr_or_mrs", "Mr or Mrs in {}", _sex_of_title)


def share_of_people(sample: ColumnSample) -> float:
    """Of the values, those with a title, or a known given name at either end."""
    written = Texts.of(sample.texts)
    names = [text.split() or [""] for text in in_latin(as_person(written)).strings()]
    known = [any(len(word) > 2 and word in given_names() for word in (each[0], each[-1])) for each in names]
    words = as_words(written)
    return float(np.mean(np.array(known) | (_TITLES.strip(words).sizes() < words.sizes())))


def may_hold_people(sample: ColumnSample) -> bool:
    is_of_things = sample.is_named(_OF_A_THING) and not sample.is_named(_PEOPLE)
    return sample.with_digits <= 0.1 and sample.mean_words <= 4.5 and not (sample.is_categories or is_of_things)


def _holds_people(sample: ColumnSample) -> bool:
    if not may_hold_people(sample) or sample.mean_words < 1.5:
        return False
    known, is_named = share_of_people(sample), sample.is_named(_ANY_NAME)
    in_other_alphabet = sample.share(r".*[\u0370-\uffff].*") > 0.1
    is_whole = sample.share(r"\S+( \S+){1,3}") >= 0.8
    return known >= 0.4 or (
        is_whole and (known >= 0.25 or sample.is_named(_PEOPLE) or (is_named and (known >= 0.05 or in_other_alphabet)))
    )


@functools.cache
def _full_names() -> tuple[HashIndex, Ragged]:
    """An index of the known given names, and for each the numbers of those that it can stand for."""
    numbers = {name: place for place, name in enumerate(sorted(given_names()))}
    lists = [[numbers[each] for each in formal_names().get(name, name).split()] for name in numbers]
    items = ids([each for own in lists for each in own])
    return HashIndex(Texts.of(numbers).hashes()), Ragged(offsets_of(np.array(list(map(len, lists)))), items)


def _generations(values: Values) -> Hashes:
    """For each record, a hash of its Jr or Sr, or 0."""
    found = _GENERATION.find(values.texts)
    return values.per_record(found.hashes() * (found.sizes() > 0), blank=0)


@builtin(
    "person_match",
    "1 for the same words in any order; less for each nickname, typo, initial or missing word; 0.4 or less if a word "
    "differs; 0 for Jr against Sr",
    phrase="match of the person in {}",
    plain=Plain(
        "is {} alike as a person",
        {1: "is the same name"},
        note="As a person, a nickname or typo is 85% alike, an initial 75%, and another name at most 40%.",
    ),
    total=True,
    cost=120,
    ratio=True,
    arity="several",
    by_tokens=True,
    gives_way=True,
)
class PersonMatch(Scorer):
    _WORD_LEFT_OUT, _LONE_WORD, _OTHER_WORD, _ONE_GENERATION = 0.9, 0.6, 0.4, 0.8

    def __init__(self, *fields: Values) -> None:
        index, full_names = _full_names()
        self._aligner = Aligner(fields, lambda words: full_names.take(index.of(words)))
        generations = functools.reduce(np.maximum, (values.prepared(_generations) for values in fields))
        self._generations = generations if generations.any() else None

    def score(self, left: Ids, right: Ids) -> Scores:
        return self._aligner.score(left, right, lambda found, places: self._judge(found, left[places], right[places]))

    def _judge(self, found: Alignment, left: Ids, right: Ids) -> Scores:
        fewest, paired = found.words.min(axis=0), found.words[0] - found.unpaired[0]
        shorter = np.where(fewest > 1, self._WORD_LEFT_OUT, self._LONE_WORD)
        fit = np.where(
            paired < fewest, self._OTHER_WORD * paired / fewest, np.where(found.unpaired.any(axis=0), shorter, 1)
        )
        scores = np.maximum(found.product * fit, found.run_together)
        if self._generations is not None:
            a, b = self._generations.take(left), self._generations.take(right)
            scores *= np.where(a == b, 1, np.where((a == 0) | (b == 0), self._ONE_GENERATION, 0))
        return np.asarray(scores)


PERSON = Kind(
    "person",
    "a person's whole name",
    recognises=_holds_people,
    form=as_person,
    functions=(*NAME.functions, "person_match"),
    levels=Levels(short="a nickname or initial"),
    comparisons=lambda column: [*NAME.comparisons(column), call("same", mr_or_mrs(column))],
    details=(_sex_without_given_name,),
    identity=rotate_words,
    shortenings=NAME.shortenings,
    topic=Topic.NAME,
    is_text=True,
)
