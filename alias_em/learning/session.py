"""A labelling session: questions out, answers to disk, and rules at the end."""

import contextlib
import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from alias_em.data.arguments import Location, as_functions, as_list
from alias_em.data.column_pairing import pair_by_content
from alias_em.data.dataset import Dataset, read_tables
from alias_em.data.locations import default_folder
from alias_em.learning.base_rules import describe, starting_point, without_learned_never
from alias_em.learning.committee import load_libraries
from alias_em.learning.features import default_calls
from alias_em.learning.identical_rows import IdenticalRows, in_words
from alias_em.learning.learner import Learner
from alias_em.learning.loop import Loop, latest_answers
from alias_em.learning.pool import Pool
from alias_em.learning.relearning import has_hand_edits, relearned
from alias_em.learning.transitivity import Pair
from alias_em.project.answers import RowPair, find_answers
from alias_em.project.folder import Project, Settings
from alias_em.project.label_exchange import add_labels, read_labels
from alias_em.project.label_store import Label
from alias_em.project.row_finder import RowFinder
from alias_em.project.versions import Version
from alias_em.questions import Interview, Question
from alias_em.rules.draft import Draft
from alias_em.rules.drift import with_record
from alias_em.rules.text import Rules
from alias_em.terminal.progress import reporter_for
from alias_engine.io.table import Table
from alias_engine.language import rules as engine
from alias_engine.language.printer import format_rules
from alias_similarity.errors import AliasError
from alias_similarity.fields import quoted
from alias_similarity.records.records import Records
from alias_similarity.runtime.arrays import ids
from alias_similarity.runtime.keywords import checks_keywords
from alias_similarity.similarity import Similarity

PER_ROUND = 2
MOST_RECORDS = 2_000_000


@checks_keywords
class Session(Interview[RowPair]):
    """Learn step by step: `question()`, then `answer(...)`, and at last `finish()`. The options are `learn`'s."""

    def __init__(
        self,
        data: Any,
        right: Any = None,
        *,
        project: Location | Project | None = None,
        id: str | None = None,
        ignore: str | Iterable[str] = (),
        kinds: Mapping[str, str] | None = None,
        within: str | Iterable[str] = (),
        functions: Any = (),
        seed_pairs: Any = None,
        per_round: int = PER_ROUND,
        seed: int = 0,
        many_to_one: bool = False,
        right_columns: Mapping[str, str] | None = None,
        replace_edits: bool = False,
        encoding: str | None = None,
        quiet: bool = False,
    ) -> None:
        if per_round < 1 or seed < 0:
            raise AliasError("A round has at least one question, and a seed is not negative.")
        if right is None and (many_to_one or right_columns):
            raise AliasError("--many-to-one and --pair are for linking. Name a second list.")
        self.project = Project.at(project or default_folder(data))
        self._reporter, self._per_round, self._seed = reporter_for(quiet), per_round, seed
        self._functions = as_functions(functions)
        files = [str(each) for each in as_list(functions) if isinstance(each, str | os.PathLike)]
        link: engine.LinkMode | None = None if right is None else "many-to-one" if many_to_one else "one-to-one"
        given = Settings(
            [], link, id, as_list(ignore), dict(kinds or {}), as_list(within), dict(right_columns or {}), files
        )
        self._replace_edits, self._begun_from = replace_edits, self._current_rules()
        self.proposal: Version | None = None  # what `finish` set aside, so as not to overwrite a hand edit
        self._base, settings = starting_point(self.project, given, self._functions)
        with self._reporter.step("Reading"):
            tables = self._read(data, right, encoding)
            self.project.check_mode(linking=right is not None)
            self.project.name_columns(tables, settings.id, self._base)
            paired = self._base.right_columns
            if right is not None and not self.project.settings.columns:
                paired = pair_by_content(tables[0], tables[1], paired, [settings.id, *settings.ignore])
            present = [name for table in tables for name in table.names]
            ignore = [name for name in settings.ignore if name in (*given.ignore, *present)]
            self.dataset = Dataset(tables, settings.id, ignore, paired)
            self.project.check_columns(self.dataset, self._functions)
            kinds_here = {
                name: kind for name, kind in self._base.schema.kinds.items() if name in (*given.kinds, *present)
            }
            self._base = replace(self._base, schema=replace(self._base.schema, kinds=kinds_here))
            self._records = self._infer_records()
        self._base = replace(self._base, schema=self._records.schema, right_columns=self.dataset.right_columns)
        default_calls(self._records, self._functions)  # so that a mistake in them is met before anything is saved
        seeds = [] if seed_pairs is None else read_labels(seed_pairs, self.dataset)
        # Only looking, as the page does, leaves finished rules finished.
        stored, columns = self.project.settings, list(self.dataset.columns)
        asked_anew = given.kinds or given.within or given.right_columns or set(given.ignore) - set(stored.ignore)
        finished = stored.finished and not (asked_anew or seeds) and settings.link == stored.link
        self.project.remember(
            replace(settings, columns=columns, right_columns=self.dataset.right_columns, finished=finished)
        )
        add_labels(seeds, self.project.labels)
        self._skipped: set[Pair] = set()
        self._moves: list[Pair | None] = []  # a skipped pair, or None for an answer
        self._labels: list[Label] = []
        self._used: list[tuple[Label, RowPair]] = []  # the labels whose rows are in this list
        self._history: list[tuple[Pair, bool]] = []  # the same answers, by their records
        self._loading: threading.Thread | None = None
        self.answered = 0
        notes = self._load_answers()
        self._reporter.say("\n".join([*self.dataset.notes, describe(self.dataset, self._base.schema), *notes]))

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column that is compared."""
        return {name: kind.name for name, kind in self._base.schema.kinds.items()}

    @property
    def records(self) -> Records:
        return self._records

    @property
    def functions(self) -> list[Similarity]:
        """The user's own."""
        return self._functions

    @property
    def learner(self) -> Learner | None:
        """With the committee that chose the current question. None if the list has no pair to ask about."""
        if self._loop and self._history:
            self._loop.next_pair(self._history, self._skipped)
        return self._loop.learner if self._loop else None

    @property
    def outdated(self) -> bool:
        """Whether the rules file now reads the columns otherwise, so that it takes a new session to learn for it."""
        current = self._current_rules()
        if current is None or current == self._begun_from:
            return False
        known = [self._base, *([self._begun_from.parsed] if self._begun_from else [])]
        own = replace(self._base, always=current.parsed.always, never=current.parsed.never)
        unread = set(own.columns()) - set(self._records.rows.columns)
        return bool(unread) or _reading(current.parsed) not in map(_reading, known)

    def question(self) -> Question | None:
        """The current question, or None if no pair is left to ask about."""
        found = self._loop.next_pair(self._history, self._skipped) if self._loop else None
        if found and not (self._history or self._loading):
            self._loading = threading.Thread(target=_load_ahead)
            self._loading.start()
        said, skipped = self._said_of_identical(), [a for a, b in self._skipped if a == b]
        earlier = note = None
        if rows := self._identical.next_pair(said, skipped, len(self._history) if found else None):
            probability = (sum(said.values()) + 1) / (len(said) + 2)
            note = f"These rows differ only in {', '.join(map(quoted, self._identical.differing(rows)))}."
        elif found:
            (pair, probability), first_rows = found, self._records.rows.first_rows
            asked_before = [own for (_, own), (each, _) in zip(self._used, self._history, strict=True) if each == pair]
            a, b = sorted(asked_before[-1] if asked_before else first_rows[list(pair)].tolist())
            rows = a, b
            earlier = latest_answers(self._history).get(pair)
        self._current = rows
        if rows is None:
            return None
        dataset, movement = self.dataset, self._loop.movement if self._loop else None
        shown = dataset.row(rows[0]), dataset.row(rows[1]), dataset.id_of(rows[0]), dataset.id_of(rows[1])
        return Question(*shown, probability, self.answered, rows, earlier, movement, note=note)

    def _record(self, rows: RowPair, duplicate: bool | None) -> None:
        if duplicate is None:
            self._skipped.add(self._records_of(rows))
        else:
            if self.project.settings.finished:
                self.project.mark(finished=False)
            self.project.labels.add(label := Label.about(self.dataset, rows, duplicate, "answer"))
            self._labels.append(label)
            self._use(label, rows)
        self._moves.append(self._records_of(rows) if duplicate is None else None)

    def undo(self) -> None:
        """Take back the last answer or skip, so that it is asked again."""
        if self._moves and (skipped := self._moves.pop()):
            self._skipped.remove(skipped)
        else:
            own = [label for label, _ in self._used if label.source == "answer"]
            if own:
                self.project.labels.remove(own[-1])
            self._load_answers()
        self._current = None
        if self._loop:
            self._loop.restart_round()

    def answers(self) -> list[tuple[tuple[int, int], bool]]:
        """The two rows of each answered pair and its latest answer, in the order first asked."""
        return list({(min(rows), max(rows)): label.duplicate for label, rows in self._used}.items())

    def correct(self, rows: tuple[int, int], duplicate: bool) -> None:
        """Change an earlier answer, or give one that was not asked for. Rows count from 0."""
        if not all(0 <= row < len(self.dataset) for row in rows):
            raise AliasError(f"{self.dataset.title} has no such rows.")
        self.project.labels.add(Label.about(self.dataset, (min(rows), max(rows)), duplicate, "correction"))
        self.refresh()

    def refresh(self) -> None:
        """Take in the answers that others have given to the project meanwhile."""
        if self.project.labels.all() != self._labels:
            self._load_answers()

    def close(self) -> None:
        """End any work in the background. A plain session has none that would outlast it."""

    def add_functions(self, functions: Any) -> None:
        """Learn from these too. Every answer is kept."""
        every = as_functions([*self._functions, *as_list(functions)])
        loop = self._new_loop(every)
        self._functions, self._loop = every, loop

    def finish(self) -> Rules:
        """Draw rules from the answers so far, make them the project's, and return the project's rules.

        Pinned nodes stay. If other hand edits would be lost, the new rules are only kept as a version, `proposal`.
        """
        self.refresh()
        before, outdated = self._current_rules(), self.outdated
        if before and not outdated:
            self._base = replace(self._base, always=before.parsed.always, never=before.parsed.never)
        fresh, project, note = self._draw_rules(), self.project, f"from {len(self._used):,} answers"
        versions = [(self._draft(each.rules), each.how in ("learned", "proposed")) for each in project.versions()]
        text = relearned(before, fresh, self._loop.learner.pool if self._loop else None, versions) if before else None
        draft = self._draft(Rules(text or format_rules(fresh), self._origin()))
        with self._reporter.step("Running the rules"):
            text = draft.source.rewritten(draft.parsed, with_record(draft.parsed, self._records), draft.source.remarks)
        rules = Rules(text, self._origin(), tuple(self._functions))
        with project.lock:
            current = self._current_rules()
            edited = current and (outdated or current != before or has_hand_edits(current, versions))
            self.proposal = (
                project.history.add(rules.text, "proposed", note) if edited and not self._replace_edits else None
            )
            if not self.proposal:
                project.save_rules(rules, "learned", note)
            project.mark(finished=True)
        if self.proposal and current:
            self._reporter.say(
                f"{current.origin} has hand edits, so it stays as it is. The rules {note} are in "
                f"{self.proposal.rules.origin}. Compare them with `diff DATA {self.proposal.number}`; take them with "
                f"`versions --restore {self.proposal.number}`; or mark what must stay with `# pinned`, and learn again."
            )
            return Rules(current.text, current.origin, current.functions)
        if project.folder:
            earlier = f" The earlier ones are kept in {project.folder / 'history'}." if current else ""
            self._reporter.say(f"Rules {note} are in {rules.origin}.{earlier}")
        return rules

    def _read(self, data: Any, right: Any, encoding: str | None) -> list[Table]:
        return read_tables(data, right, encoding)

    def _infer_records(self) -> Records:
        """Every function cannot be prepared on a very long list, so an even sample stands for it.

        It keeps the same share of the duplicate pairs as of the coincidences, and so teaches the same thresholds.
        """
        records = self.dataset.infer_records(self._base)
        if len(records) <= MOST_RECORDS:
            return records
        drawn = records.rows.fingerprints <= MOST_RECORDS / len(records) * 2.0**64
        answered = RowFinder(self.project.labels.all(), self.dataset, records.rows).candidates()
        drawn[records.rows.record_of_row[answered]] = True
        return Records(records.rows.keep(ids(np.flatnonzero(drawn))), records.schema, records.kinds)

    def _draw_rules(self) -> engine.RuleSet:
        if self._loop and not self._used:
            raise AliasError("No question has been answered, so there is nothing to learn from.")
        base, said = without_learned_never(self._base, self.project, self._functions), self._said_of_identical()
        never = self._identical.never(said, any(label.duplicate for label, _ in self._used))
        rules = self._draw_tree(base, parting=never is not None)
        if said or len(self._identical):
            self._reporter.say(in_words(never, said))
        return rules if never is None or never in base.never else replace(rules, never=(*rules.never, never))

    def _draw_tree(self, base: engine.RuleSet, parting: bool) -> engine.RuleSet:
        if not (self._loop and any(latest_answers(self._history).values())):
            among = " among different rows" if any(self._said_of_identical().values()) else ""
            so = "" if parting else ", so the rules join identical rows only"
            self._reporter.say(f"No duplicates were found{among}{so}.")
            return base
        self._loop.learner.base = base
        with self._reporter.step("Drawing the rules"):
            outcome = self._loop.draw_rules(self._history)
        self._reporter.say(f"{outcome.coverage} {outcome.rows_not_reached:,} rows share no candidate with any other.")
        return outcome.rules

    def _origin(self) -> str:
        return str(self.project.folder / "rules.txt") if self.project.folder else "the rules"

    def _draft(self, rules: Rules) -> Draft:
        return Draft(rules.text, rules.origin, tuple(self._functions))

    def _current_rules(self) -> Draft | None:
        return self._draft(rules) if (rules := self.project.rules()) else None

    @cached_property
    def _loop(self) -> Loop | None:
        return self._new_loop(self._functions)

    def _new_loop(self, functions: list[Any]) -> Loop | None:
        with self._reporter.step("Finding pairs to ask about"):
            pool = Pool(self._records, default_calls(self._records, functions), self._base.within, self._seed)
            return Loop(Learner(pool, self._base, self._seed), self._per_round, self._seed) if len(pool) else None

    @cached_property
    def _identical(self) -> IdenticalRows:
        return IdenticalRows(
            self.dataset, self._records, without_learned_never(self._base, self.project, self._functions)
        )

    def _said_of_identical(self) -> dict[int, bool]:
        """The latest answer about two rows of each record that could be asked about."""
        pairs = zip(self._history, self._used, strict=True)
        own = [(a, label) for ((a, b), _), (label, _) in pairs if a == b and a in self._identical]
        # Corrections are picked for being exceptions, so they speak for other records only if no question was answered.
        asked = {record for record, label in own if label.source in ("answer", "audit")}
        return {record: label.duplicate for record, label in own if record in asked or not asked}

    def _records_of(self, rows: RowPair) -> Pair:
        a, b = sorted(self._records.rows.record_of_row[list(rows)].tolist())
        return a, b

    def _load_answers(self) -> list[str]:
        """Returns sentences that name the answers which cannot be used."""
        self._labels = self.project.labels.all()
        answers = find_answers(self._labels, self.dataset, self._records.rows)
        self._used, self._history, self.answered = [], [], 0
        for label, rows in answers.used:
            self._use(label, rows)
        return answers.notes()

    def _use(self, label: Label, rows: RowPair) -> None:
        self._used.append((label, rows))
        self._history.append((self._records_of(rows), label.duplicate))
        self.answered += label.source == "answer"


def _load_ahead() -> None:
    # Python refuses some imports once it has begun to exit. Any other failure comes up again at the first training.
    with contextlib.suppress(RuntimeError):
        load_libraries()


def _reading(rules: engine.RuleSet) -> tuple[object, ...]:
    """What a session's records and pool are made from."""
    return rules.schema, rules.within, rules.link, rules.right_columns
