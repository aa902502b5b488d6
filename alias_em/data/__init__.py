"""The user's lists and truth files: their ids, their columns and where they are."""
