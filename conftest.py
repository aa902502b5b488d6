"""Doctests are found by importing each module, which for these needs an extra. CI has every extra."""

import os
from importlib.util import find_spec

NEEDS = {"alias_em/spark/*": "pyspark", "alias_em/tplm/*": "torch"}
collect_ignore_glob = [files for files, library in NEEDS.items() if not (find_spec(library) or os.environ.get("CI"))]
