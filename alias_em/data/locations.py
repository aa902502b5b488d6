"""Where a project goes by default, and where a result may not."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alias_em.data.arguments import Location
from alias_engine.io.atomic import check_target
from alias_engine.io.files import check_format
from alias_engine.io.source import STANDARD_INPUT, Source
from alias_similarity.errors import AliasError

SUFFIX = ".alias"
UNNAMED = f"list{SUFFIX}"  # for a frame: a person's answers always have a folder
_PROJECT_FILES = (
    "rules.txt",
    "labels.sqlite",
    "project.json",
    "audit.json",
    "audit-answers.json",
    "history/rules-*.txt",
    "history/log.json",
    "reranker/*",
)


def default_folder(data: Any) -> Path | None:
    """The project folder for a file: its stem with `.alias`. None for a table in memory."""
    return Path(Source.named(data).stem + SUFFIX) if isinstance(data, str | os.PathLike) else None


def check_outputs(outputs: Iterable[Location | None], inputs: Iterable[Any]) -> None:
    """Refuse a place that cannot be written, or that holds something the run reads."""
    taken = [Source.named(each).path for each in inputs if isinstance(each, str | os.PathLike)]
    for output in map(Path, filter(None, outputs)):
        check_format(output)
        check_target(output)
        if _belongs_to_a_project(output.resolve()):
            raise AliasError(f"Writing {output} would overwrite a project's own file. Choose another name.")
        for other in taken:
            if _same_file(output, other):
                raise AliasError(f"Writing {output} would overwrite {Source(other)}. Choose another name.")
        taken.append(output)


def _belongs_to_a_project(path: Path) -> bool:
    folders = (path.parents[pattern.count("/")] for pattern in _PROJECT_FILES if path.match(pattern))
    return any((folder / name).exists() for folder in folders for name in _PROJECT_FILES[:2])


def _same_file(output: Path, other: Path) -> bool:
    try:
        return os.path.samestat(output.stat(), os.fstat(0) if str(other) == STANDARD_INPUT else other.stat())
    except OSError:
        if output.exists() or other.exists():
            return False
        return str(output.resolve()).lower() == str(other.resolve()).lower()  # as macOS and Windows would have it


def only_project() -> Path:
    """The project in the current folder, if there is just one."""
    if len(found := sorted(Path().glob(f"*{SUFFIX}"))) != 1:
        several = f"There are several projects here: {', '.join(map(str, found))}."
        raise AliasError(f"{several if found else 'There is no project here.'} Name one with --project.")
    return found[0]
