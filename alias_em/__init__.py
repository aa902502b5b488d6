"""Deduplicate a messy list: answer about a hundred yes/no questions, and get rules that you can read and edit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alias_em.api import apply, dedupe, dial, explain, labels, learn, plan, show
    from alias_em.applying.adding import add
    from alias_em.applying.explanation import Explanation
    from alias_em.applying.lookup import Index
    from alias_em.applying.result import Result
    from alias_em.auditing import Audit, AuditSession, audit
    from alias_em.editing import Dial, Diff, Editor, diff
    from alias_em.learning.session import Session
    from alias_em.merging import merge
    from alias_em.outputs.evaluation import Evaluation, evaluate
    from alias_em.questions import Question
    from alias_em.rules.text import Rules
    from alias_em.web import ui
    from alias_similarity.errors import AliasError
    from alias_similarity.functions.user import similarity
    from alias_similarity.kinds.user import kind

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

# numba, DuckDB and scikit-learn take seconds to load, so each name is imported when it is first used.
_HOMES = {
    "AliasError": "alias_similarity.errors",
    "Audit": "alias_em.auditing",
    "AuditSession": "alias_em.auditing",
    "Dial": "alias_em.editing",
    "Diff": "alias_em.editing",
    "Editor": "alias_em.editing",
    "Evaluation": "alias_em.outputs.evaluation",
    "Explanation": "alias_em.applying.explanation",
    "Index": "alias_em.applying.lookup",
    "Question": "alias_em.questions",
    "Result": "alias_em.applying.result",
    "Rules": "alias_em.rules.text",
    "Session": "alias_em.learning.session",
    "add": "alias_em.applying.adding",
    "audit": "alias_em.auditing",
    "diff": "alias_em.editing",
    "evaluate": "alias_em.outputs.evaluation",
    "kind": "alias_similarity.kinds.user",
    "merge": "alias_em.merging",
    "similarity": "alias_similarity.functions.user",
    "ui": "alias_em.web",
}


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'alias_em' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "alias_em.api")), name)


def __dir__() -> list[str]:
    return __all__
