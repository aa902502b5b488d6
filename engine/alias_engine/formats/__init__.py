"""One module for each `Format`, named after it, with `read(path, source, encoding)` and `write(table, draft, target)`.

`path` is a plain file that holds the bytes, and `source` is what the user called it.
"""
