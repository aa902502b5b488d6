"""How good a result is, from answers about a fresh sample of pairs and no ground truth."""

from typing import Any

from alias_em.api import LABELS, apply
from alias_em.arguments import Location
from alias_em.auditing.figures import Audit, Cause, Estimate
from alias_em.auditing.session import AuditSession
from alias_em.locations import UNNAMED
from alias_em.project import Project
from alias_em.questions import Oracle, check_one_answerer
from alias_em.reporting import reporter_for
from alias_em.result import Result
from alias_em.terminal.questions import TerminalOracle
from alias_em.truth import truth_oracle
from alias_similarity.errors import AliasError

__all__ = ["Audit", "AuditSession", "Cause", "Estimate", "audit"]


def audit(
    data: Any,
    right: Any = None,
    *,
    labels: int = LABELS,
    truth: Any = None,
    oracle: Oracle | None = None,
    seed: int = 0,
    fold_in: bool = False,
    project: Location | Project | None = None,
    **options: Any,
) -> Audit:
    """Estimate the precision and recall of a `Result`, or of `apply(data, right, **options)`, from `labels` answers.

    A `truth` table of `id,entity` or an `oracle` function answers in a person's place. With neither, the questions
    appear in the terminal. The answers stay apart from the project's labels unless `fold_in`.
    """
    check_one_answerer(truth, oracle)
    if isinstance(data, Result) and (right is not None or set(options) - {"quiet"}):
        raise AliasError("A Result is audited as it is. To apply with other options, pass the list itself.")
    reporter = reporter_for(options.get("quiet", False))
    result = data if isinstance(data, Result) else apply(data, right, project=project, **options)
    if truth is not None:
        oracle = truth_oracle(truth, result.dataset)
    if project is None and result.home.folder is None and (oracle is None or fold_in):
        project = UNNAMED
    with reporter.step("Drawing a sample"):
        session = AuditSession(result, project, seed)
    if session.answered:
        more = "" if session.answered < labels else f" To narrow the intervals, pass --labels {session.answered + 100}."
        reporter.say(f"The audit holds {session.answered:,} answers.{more}")
    session.ask(oracle or TerminalOracle(labels), labels)
    found = session.finish()
    if fold_in:
        reporter.say(
            f"{session.fold_in():,} answers are now labels of {session.project.folder or 'the project'}. "
            "They bind the next `apply`, and `learn` trains on them."
        )
    return found
