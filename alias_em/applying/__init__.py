"""Running rules on a list, on new rows or on one record, and showing what came of it."""
