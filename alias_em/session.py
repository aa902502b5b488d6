"""A labelling session: questions out, answers to disk, and rules at the end."""

import os
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from alias_em.arguments import Location, as_functions, as_list
from alias_em.column_pairing import pair_by_content
from alias_em.dataset import Dataset, read_tables
from alias_em.editing.draft import Draft
from alias_em.editing.relearning import has_hand_edits, relearned
from alias_em.label_exchange import add_labels, read_labels
from alias_em.label_store import Label, answers_in, mentioned
from alias_em.learning.committee import load_libraries
from alias_em.learning.features import default_calls
from alias_em.learning.learner import Learner
from alias_em.learning.loop import Loop
from alias_em.learning.pool import Pool
from alias_em.learning.transitivity import Pair
from alias_em.locations import default_folder
from alias_em.project import Project, Settings
from alias_em.questions import Interview, Question
from alias_em.reporting import reporter_for
from alias_em.rules_file import Rules
from alias_em.starting_point import describe, starting_point
from alias_em.versions import Version
from alias_engine import rules as engine
from alias_engine.printer import format_rules
from alias_engine.table import Table
from alias_similarity.arrays import ids
from alias_similarity.errors import AliasError
from alias_similarity.keywords import checks_keywords
from alias_similarity.records import Records
from alias_similarity.similarity import Similarity

PER_ROUND = 2
MOST_RECORDS = 2_000_000


@checks_keywords
class Session(Interview[Pair]):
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
            paired = self._base.right_columns
            if right is not None and not self.project.settings.columns:
                paired = pair_by_content(tables[0], tables[1], paired, [settings.id, *settings.ignore])
            self.dataset = Dataset(tables, settings.id, settings.ignore, paired)
            self.project.check_columns(list(self.dataset.columns), self.dataset.title, settings.id)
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
        self._history: list[tuple[Pair, bool]] = []
        self.answered = 0
        self._load_answers()
        self._reporter.say(describe(self.dataset, self._base.schema))

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column that is compared."""
        return {name: kind.value for name, kind in self._base.schema.kinds.items()}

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
        self._current = found[0] if found else None
        if not (found and self._loop):
            return None
        if not self._history:
            threading.Thread(target=load_libraries).start()
        (pair, probability), dataset = found, self.dataset
        left, right = (int(self._records.rows.first_rows[record]) for record in pair)
        shown = dataset.row(left), dataset.row(right), dataset.id_of(left), dataset.id_of(right)
        earlier = dict(self._history).get(pair)
        return Question(*shown, probability, self.answered, (left, right), earlier, self._loop.movement)

    def _record(self, pair: Pair, duplicate: bool | None) -> None:
        if duplicate is None:
            self._skipped.add(pair)
        else:
            left, right = map(self.dataset.row, self._records.rows.first_rows[list(pair)])
            if self.project.settings.finished:
                self.project.mark(finished=False)
            self.project.labels.add(label := Label(left, right, duplicate, "answer"))
            self._labels.append(label)
            self._history = [*self._history, (pair, duplicate)]
            self.answered += 1
        self._moves.append(pair if duplicate is None else None)

    def undo(self) -> None:
        """Take back the last answer or skip, so that it is asked again."""
        if self._moves and (skipped := self._moves.pop()):
            self._skipped.remove(skipped)
        else:
            own = [label for _, label in answers_in(self._labels, self._records.rows) if label.source == "answer"]
            if own:
                self.project.labels.remove(own[-1])
            self._load_answers()
        self._current = None
        if self._loop:
            self._loop.restart_round()

    def answers(self) -> list[tuple[tuple[int, int], bool]]:
        """The two rows of each answered pair and its latest answer, in the order first asked."""
        rows = self._records.rows.first_rows
        return [((int(rows[a]), int(rows[b])), answer) for (a, b), answer in dict(self._history).items()]

    def correct(self, rows: tuple[int, int], duplicate: bool) -> None:
        """Change an earlier answer, or give one that was not asked for. Rows count from 0."""
        if not all(0 <= row < len(self.dataset) for row in rows):
            raise AliasError(f"{self.dataset.title} has no such rows.")
        left, right = map(self.dataset.row, sorted(rows))
        self.project.labels.add(Label(left, right, duplicate, "correction"))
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
        fresh, project, note = self._draw_rules(), self.project, f"from {len(self._history):,} answers"
        versions = [(self._draft(each.rules), each.how in ("learned", "proposed")) for each in project.versions()]
        text = relearned(before, fresh, self._loop.learner.pool if self._loop else None, versions) if before else None
        rules = Rules(text or format_rules(fresh), self._origin(), tuple(self._functions))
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
        drawn[mentioned(self.project.labels.all(), records.rows)] = True
        return Records(records.rows.keep(ids(np.flatnonzero(drawn))), records.schema, records.kinds)

    def _draw_rules(self) -> engine.Rules:
        answers = dict(self._history)
        if self._loop and not answers:
            raise AliasError("No question has been answered, so there is nothing to learn from.")
        if not (self._loop and any(answers.values())):
            self._reporter.say("No duplicates were found, so the rules join identical rows only.")
            return self._base
        self._loop.learner.base = self._base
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

    def _load_answers(self) -> None:
        self._labels = self.project.labels.all()
        found = answers_in(self._labels, self._records.rows)
        self._history = [(pair, label.duplicate) for pair, label in found]
        self.answered = sum(label.source == "answer" for _, label in found)


def _reading(rules: engine.Rules) -> tuple[object, ...]:
    """What a session's records and pool are made from."""
    return rules.schema, rules.within, rules.link, rules.right_columns
