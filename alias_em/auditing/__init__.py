"""Estimates how good a result is, from answers about a fresh sample of pairs and no ground truth."""

from typing import Any, Unpack

from alias_em import spark
from alias_em.api import LABELS, run_locally
from alias_em.applying.result import Result
from alias_em.auditing.session import AuditSession
from alias_em.data.locations import UNNAMED
from alias_em.data.truth import truth_oracle
from alias_em.options import ApplyOptions, AuditOptions, select
from alias_em.project.audit import Audit, Cause, Estimate
from alias_em.questions import check_one_answerer
from alias_em.rules.wording import counted
from alias_em.terminal.progress import reporter_for
from alias_em.terminal.questions import TerminalOracle
from alias_similarity.errors import AliasError
from alias_similarity.runtime.keywords import checks_keywords

__all__ = ["Audit", "AuditSession", "Cause", "Estimate", "audit"]


@checks_keywords
def audit(data: Any, right: Any = None, *, engine: str | None = None, **options: Unpack[AuditOptions]) -> Audit:
    """Estimate the precision and recall of a `Result`, or of `apply(data, right, **options)`, from `labels` answers.

    `data` is the `Result` or the list, and `right` the second list of a link. The `engine` must be the local one. The
    `options` are described in `AuditOptions`. The answers stay apart from the project's labels unless `fold_in`.
    """
    truth, oracle, project = options.get("truth"), options.get("oracle"), options.get("project")
    labels = LABELS if (wanted := options.get("labels")) is None else wanted
    applying, fold_in = select(ApplyOptions, options), options.get("fold_in")
    check_one_answerer(truth, oracle)
    if spark.wanted(engine, options.get("master"), data, right):
        raise AliasError("An audit cannot run on Spark. Save the list to a file, and use the local engine.")
    if isinstance(data, Result) and (right is not None or set(applying) - {"quiet", "project"}):
        raise AliasError("A Result is audited as it is. To apply with other options, pass the list itself.")
    reporter = reporter_for(options.get("quiet", False))
    result = data if isinstance(data, Result) else run_locally(data, right, applying, checked=False)
    if truth is not None:
        oracle = truth_oracle(truth, result.dataset)
    if project is None and result.home.folder is None and (oracle is None or fold_in):
        project = UNNAMED
    with reporter.step("Drawing a sample"):
        session = AuditSession(result, project, options.get("seed", 0))
    if session.answered:
        more = "" if session.answered < labels else f" To narrow the intervals, pass --labels {session.answered + 100}."
        reporter.say(f"The audit holds {counted(session.answered, 'answer')}.{more}")
    session.ask(oracle or TerminalOracle(labels), labels)
    found = session.finish()
    if fold_in:
        reporter.say(
            f"Added {counted(session.fold_in(), 'answer')} to the labels of {session.project.folder or 'the project'}. "
            "Labels overrule the rules in the next `apply`, and `learn` trains on them."
        )
    return found
