"""Deduplicate a messy list: answer about a hundred yes/no questions, and get rules that you can read and edit."""

# numba, DuckDB and scikit-learn take seconds to load, so each name is imported when it is first used.
lazy from alias_em.api import apply, dedupe, dial, explain, labels, learn, plan, show
lazy from alias_em.applying.adding import add
lazy from alias_em.applying.explanation import Explanation
lazy from alias_em.applying.lookup import Index
lazy from alias_em.applying.result import Result
lazy from alias_em.auditing import Audit, AuditSession, audit
lazy from alias_em.editing import Dial, Diff, Editor, diff
lazy from alias_em.learning.session import Session
lazy from alias_em.merging import merge
lazy from alias_em.outputs.evaluation import Evaluation, evaluate
lazy from alias_em.questions import Question
lazy from alias_em.rules.text import Rules
lazy from alias_em.web import ui
lazy from alias_similarity.errors import AliasError
lazy from alias_similarity.functions.user import similarity
lazy from alias_similarity.kinds.user import kind

__all__ = [
    "AliasError",
    "Audit",
    "AuditSession",
    "Dial",
    "Diff",
    "Editor",
    "Evaluation",
    "Explanation",
    "Index",
    "Question",
    "Result",
    "Rules",
    "Session",
    "add",
    "apply",
    "audit",
    "dedupe",
    "dial",
    "diff",
    "evaluate",
    "explain",
    "kind",
    "labels",
    "learn",
    "merge",
    "plan",
    "show",
    "similarity",
    "ui",
]


def __dir__() -> list[str]:
    return __all__
