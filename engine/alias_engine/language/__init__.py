"""The rules language: rules as immutable data, their parser and their printer."""
