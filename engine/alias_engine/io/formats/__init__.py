"""The file formats: one module for each `Format`, named after it, with `read` and `write(table, draft, target)`.

In `read(path, source, encoding, notes)`, `path` is a plain file that holds the bytes, `source` is what the user called
it, and `notes` gains a sentence for anything that is left out. `write` fills the file `draft`, which then takes the
name `target`.
"""
