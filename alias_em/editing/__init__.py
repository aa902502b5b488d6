"""Editing rules: changes to their text, what a change would do to a list, and saving it."""

from alias_em.editing.comparison import Diff, diff
from alias_em.editing.editor import Editor

__all__ = ["Diff", "Editor", "diff"]
