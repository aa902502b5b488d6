"""Deduplicate a messy list: answer about a hundred yes/no questions, and get rules that you can read and edit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alias_em.adding import add
    from alias_em.api import apply, dedupe, explain, labels, learn, plan, show
    from alias_em.auditing import Audit, AuditSession, audit
    from alias_em.editing import Diff, Editor, diff
    from alias_em.evaluation import Evaluation, evaluate
    from alias_em.explanation import Explanation
    from alias_em.lookup import Index
    from alias_em.merging import merge
    from alias_em.questions import Question
    from alias_em.result import Result
    from alias_em.rules_file import Rules
    from alias_em.session import Session
    from alias_em.web import ui
    from alias_similarity.errors import AliasError
    from alias_similarity.user import similarity

__all__ = [
    "AliasError",
    "Audit",
    "AuditSession",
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
    "diff",
    "evaluate",
    "explain",
    "labels",
    "learn",
    "merge",
    "plan",
    "show",
    "similarity",
    "ui",
]

# numba, DuckDB and scikit-learn take seconds to load, so each name is imported when it is first used.
_HOMES = {
    "AliasError": "alias_similarity.errors",
    "Audit": "alias_em.auditing",
    "AuditSession": "alias_em.auditing",
    "Diff": "alias_em.editing",
    "Editor": "alias_em.editing",
    "Evaluation": "alias_em.evaluation",
    "Explanation": "alias_em.explanation",
    "Index": "alias_em.lookup",
    "Question": "alias_em.questions",
    "Result": "alias_em.result",
    "Rules": "alias_em.rules_file",
    "Session": "alias_em.session",
    "add": "alias_em.adding",
    "audit": "alias_em.auditing",
    "diff": "alias_em.editing",
    "evaluate": "alias_em.evaluation",
    "merge": "alias_em.merging",
    "similarity": "alias_similarity.user",
    "ui": "alias_em.web",
}


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'alias_em' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "alias_em.api")), name)


def __dir__() -> list[str]:
    return __all__
