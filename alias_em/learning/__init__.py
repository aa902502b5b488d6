"""ALIAS: a committee asks the questions, and a short tree is drawn from what it learns."""
