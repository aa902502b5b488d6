"""The same rules on Spark. Spark reads, shuffles, retries and writes, and each task runs the local engine."""

import re
from importlib.util import find_spec
from typing import Any

from alias_similarity.errors import AliasError

ENGINES = ("duckdb", "spark")


def wanted(engine: str | None, master: str | None, *lists: Any) -> bool:
    """Whether a job is for Spark: by request, or as its list is a Spark DataFrame."""
    if engine not in (None, *ENGINES):
        raise AliasError(f'There is no engine "{engine}". Choose from: {", ".join(ENGINES)}.')
    in_spark = any(type(each).__module__.startswith("pyspark") for each in lists)
    if engine != "spark" and (master or (engine and in_spark)):
        raise AliasError("A master, or a Spark DataFrame, needs --engine spark.")
    if engine == "spark" and not find_spec("pyspark"):
        raise AliasError(
            'Spark is an extra. In alias-em\'s folder, run: pip install ".[spark]". It needs Java 17 or 21.'
        )
    return engine == "spark" or in_spark


def is_remote(location: Any) -> bool:
    """Whether a location is a URI, such as s3://bucket/list.csv."""
    return isinstance(location, str) and bool(re.match(r"\w{2,}:/", location))


def refuse(**options: Any) -> None:
    """Refuse by name each of these that was given."""
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value not in (None, False)]:
        raise AliasError(f"{' and '.join(given)} cannot be used with Spark. Leave it out, or use the local engine.")
