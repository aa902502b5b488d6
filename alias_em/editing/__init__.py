"""Editing rules: changes to their text, what a change would do to a list, and saving it."""

from alias_em.editing.comparison import Diff, diff
from alias_em.editing.dial import Dial
from alias_em.editing.editor import Editor

__all__ = ["Dial", "Diff", "Editor", "diff"]
