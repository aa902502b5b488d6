"""Whole rules in everyday words, few enough to read at one go."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from alias_em.rules.identical import parts_identical_rows, which_rows
from alias_em.rules.points_wording import Brevity, few_rows, line_words
from alias_em.rules.ways import TooTangledError, Way, is_covered, ways_to, ways_to_meet
from alias_em.rules.wording import Kinds, counted, filled_in, measure_words, plain_of, sentence, way_words
from alias_engine.clustering.assignment import WEAKEST_ASSIGNED
from alias_engine.language.rules import DUPLICATE_FROM, Condition, Measure, Or, Points, RuleSet, Sum, Term, without_caps

MOST_WORDS = 200
_SEE_ALL = "`alias-em show` prints the rules in full."


def plain_text(rules: RuleSet) -> str:
    """When two rows count as the same under these `rules`, in at most `MOST_WORDS`. It says what it leaves out."""
    try:
        parts = _Parts.of(rules)
    except TooTangledError:
        return f"These rules have too many cases to put in a few words. {_SEE_ALL}"
    brevity = next((each for each in Brevity if _is_short(parts.text(each))), Brevity.BARE)
    while not _is_short(text := parts.text(brevity)):
        parts.leave_out_one()
    for extra in parts.extras():
        if _is_short(longer := f"{text}\n{extra}"):
            text = longer
    return text


def fits(rules: RuleSet) -> bool:
    """Whether `plain_text` says every condition and every line of points of these `rules`."""
    try:
        return _is_short(_Parts.of(rules).text(Brevity.BARE))
    except TooTangledError:
        return False


def duplicate_ways(rules: RuleSet) -> list[Way]:
    """The ways of being a duplicate under these `rules`, in the order of `plain_text`."""
    parts = _Parts.of(rules)
    return [*parts.same, *parts.always]


def _is_short(text: str) -> bool:
    return len(text.split()) <= MOST_WORDS


def _factored(ways: list[Way]) -> tuple[Way, list[Way]]:
    """The tests that all of these ways have, and the rest of each."""
    shared = {measure: own for measure, own in ways[0].items() if all(way.get(measure) == own for way in ways)}
    return shared, [{measure: own for measure, own in way.items() if measure not in shared} for way in ways]


def _siblings(ways: list[Way]) -> list[list[Way]]:
    """The ways in runs whose members have some tests in common, and one each of their own."""
    groups: list[list[Way]] = []
    for way in ways:
        shared, rests = _factored([*groups[-1], way]) if groups else ({}, [])
        if shared and all(len(rest) == 1 for rest in rests):
            groups[-1].append(way)
        else:
            groups.append([way])
    return groups


def _either(siblings: list[Way], kinds: Kinds) -> str:
    shared, rests = _factored(siblings)
    choice = f", and either {', or '.join(way_words(rest, kinds) for rest in rests)}" if len(siblings) > 1 else ""
    return way_words(shared, kinds) + choice


@dataclass
class _Parts:
    """What there is to say, from which parts can be left out one by one."""

    rules: RuleSet
    same: list[Way]
    weaker: list[Way]  # in a link, those that count if nothing better competes
    always: list[Way]
    never: list[Way]
    within: list[Way]
    lines: dict[Sum, list[Term | Points]] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, rules: RuleSet) -> _Parts:
        same, weaker = ways_to(rules.tree, lambda leaf: leaf.probability >= DUPLICATE_FROM), []
        if rules.link:
            linked = ways_to(
                rules.tree, lambda leaf: leaf.verdict != "distinct" and leaf.probability >= WEAKEST_ASSIGNED
            )
            weaker = [way for way in linked if not is_covered(way, same)]
        within = ways_to_meet(rules.within) if rules.within else []
        never = ways_to_meet(Or(tuple(each for each in rules.never if not parts_identical_rows(each))))
        parts = cls(rules, same, weaker, ways_to_meet(Or(rules.always)), never, within)
        if rules.within and not within:
            parts.never = [{}]
        parts.lines = {each: list(each.terms) for each in parts._measures() if isinstance(each, Sum)}
        return parts

    def text(self, brevity: Brevity) -> str:
        """All that is not left out."""
        opening = self._listed("Two rows are the same", self.same)
        if not self.same:
            opening = [] if self.left_out or self.always else ["No two different rows are the same."]
        lines = [
            *opening,
            *self._listed("With no better partner, they are also linked", self.weaker),
            *self._listed(f"{'They' if self.same else 'Two rows'} are always the same", self.always),
            *self._listed("They are never the same", self.never),
            *(f"Identical rows stay apart{which_rows(each)}." for each in self._on_identical_rows()[:1]),
            *self._listed("They can be the same only", [way for way in self.within if way]),
        ]
        for total in self._sums():
            lines += ["", *self._points(total, brevity)]
        if self.left_out:
            counts = [counted(count, noun) for noun, count in self.left_out.items()]
            lines += ["", f"Left out for length: {', '.join(counts)}. {_SEE_ALL}"]
        return "\n".join([*lines, "", self._afterwards()]).lstrip("\n")

    def leave_out_one(self) -> None:
        """Drop the last way or the smallest line, from whichever list is longest. A list keeps one while it can."""
        kinds = self.rules.schema.kinds
        named = [("more way", self.same), ("more way", self.weaker), ("more way", self.always)]
        named += [("exception", self.never), ("`within` condition", self.within)]
        sizes = [(len(ways) > 1, sum(len(way_words(way, kinds).split()) for way in ways)) for _, ways in named]
        sums = [total for total in self._sums() if self.lines[total]]
        sizes += [
            (len(self.lines[each]) > 1, len(" ".join(self._points(each, Brevity.BARE)[1:]).split())) for each in sums
        ]
        if (place := sizes.index(max(sizes))) < len(named):
            noun, ways = named[place]
            # Any one of the ways meets `within`, so the rest alone would say something false.
            del ways[0 if ways is self.within else -1 :]
        else:
            noun, terms = "smaller scoring line", self.lines[sums[place - len(named)]]
            terms.remove(min(terms, key=lambda term: term.span))
        self.left_out[noun] = self.left_out.get(noun, 0) + 1

    def extras(self) -> Iterator[str]:
        """Sentences that help a reader, for any room that is left, the most useful first."""
        rules, kinds = self.rules, self.rules.schema.kinds
        tested = [each for each in self._measures() if not isinstance(each, Sum)]
        calls = [*tested, *(term.call for total in self._sums() for term in self.lines[total])]
        if rules.candidates is not None and not rules.is_learned:  # learned ones reach nearly every duplicate
            yield self._candidates()
        if tested:
            yield "A blank in either row fails a test that does not mention it."
        yield from dict.fromkeys(filled_in(note, each, kinds) for each in calls if (note := plain_of(each).note))
        if rules.schema.treat_as_missing:
            yield 'Fillers such as "n/a" or 0000 count as blank.'
        if not self._on_identical_rows():
            yield "Identical rows match unless nearly empty."
        if rules.candidates is not None and rules.is_learned:
            yield "For speed, plainly unrelated rows are not compared."

    def _on_identical_rows(self) -> list[Condition]:
        return [each for each in self.rules.never if parts_identical_rows(each)]

    def _candidates(self) -> str:
        try:
            ways = ways_to_meet(Or((without_caps(Or(self.rules.candidates or ())), *self.rules.always)))
        except TooTangledError:
            ways = []
        words = ", or if ".join(way_words(way, self.rules.schema.kinds) for way in ways)
        if not ways or len(words.split()) > MOST_WORDS // 5:
            words = "they meet one of the `candidates`"
        return f"Rows are compared only if {words}."

    def _measures(self) -> list[Measure]:
        ways = [*self.same, *self.weaker, *self.always, *self.never, *self.within]
        return list(dict.fromkeys(measure for way in ways for measure in way))

    def _sums(self) -> list[Sum]:
        return [each for each in self._measures() if isinstance(each, Sum)]

    def _listed(self, opening: str, ways: list[Way]) -> list[str]:
        """A sentence with a line for each way. Tests that all of them have are said once, first."""
        kinds = self.rules.schema.kinds
        if len(ways) < 2:
            return [f"{opening} if {way_words(way, kinds)}." for way in ways]
        shared, rests = _factored(ways)
        lines = [_either(group, kinds) for group in _siblings(rests)]
        if shared:
            return [f"{opening} if {way_words(shared, kinds)}, and also", "  either " + ";\n  or ".join(lines) + "."]
        return [opening, "  if " + ";\n  or if ".join(lines) + "."]

    def _points(self, total: Sum, brevity: Brevity) -> list[str]:
        terms = self.lines[total]
        rarities = [term.one_in for term in terms if isinstance(term, Points) and term.one_in]
        is_shared = len(rarities) > 1 and len(set(rarities)) == 1

        def rare(one_in: int) -> str:
            if is_shared:
                return "rare"
            return f"rarer than 1 in {one_in:,}" if brevity and len(rarities) > 1 else few_rows(one_in)

        return [
            f"{sentence(measure_words(total))} adds up these points, which slide between levels. A blank gives 0.",
            *(f"  {line_words(term, self.rules.schema.kinds, rare, brevity)}" for term in terms),
            *([f"Rare means {few_rows(rarities[0])}."] if is_shared else []),
        ]

    def _afterwards(self) -> str:
        """What becomes of the pairs."""
        if self.rules.link == "many-to-one":
            return "Each left row gets its best partner."
        return "Each row gets its best free partner." if self.rules.link else "Pairs are then gathered in groups."
