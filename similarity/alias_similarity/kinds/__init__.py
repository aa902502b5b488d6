"""The kinds of value that a column can hold, and how each is normalised and parsed."""
