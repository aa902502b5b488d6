"""Remembers the highest cluster id ever given, where an output's own rows no longer show it.

An output has no column for it. So a table carries it as metadata, and a file has it in `NAME.ids.json` beside it.
That file lists it under a digest of the cluster ids, by which a copy of the output is known in any name or format.
"""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from alias_em.outputs.clustered import Written
from alias_em.project.json_files import open_json, write_json
from alias_similarity.runtime.arrays import Array
from alias_similarity.runtime.hashing import combine

FORMAT = 1
_SUFFIX = ".ids.json"
_KEY = f"alias_em.highest_cluster_id.{FORMAT}"


def highest_id(output: Written) -> int:
    """The highest id that this output, or any that it was carried on from, has used."""
    source = output.table.source
    carried = (output.table.arrow.schema.metadata or {}).get(_KEY.encode(), 0), _attributes(source).get(_KEY, 0)
    known = [int(output.cluster_ids.max(initial=0)), *map(int, carried)]
    folders = {Path.cwd()}
    if isinstance(source, Path):
        folders.add(source.resolve().parent)
        known += _read(_beside(source)).values()  # by name too, as rows may have been deleted by hand
    if files := [path for folder in folders for path in folder.glob(f"*{_SUFFIX}") if _is_ours(path)]:
        digest = _digest(output.cluster_ids)
        known += [_read(path).get(digest, 0) for path in files]
    return max(known)


def save_highest_id(output: Path, cluster_ids: Array, highest: int) -> None:
    """Record the `highest` id ever given, beside an output file. Entries for copies of earlier outputs stay."""
    path, digest = _beside(output), _digest(cluster_ids)
    entries = _read(path)
    write_json(path, FORMAT, {"highest_cluster_id": entries | {digest: max(highest, entries.get(digest, 0))}})


def with_highest_id(table: Any, highest: int) -> Any:
    """The table or frame, with the `highest` id ever given in its metadata. Parquet keeps that of Arrow."""
    if isinstance(table, pa.Table):
        return table.replace_schema_metadata({**(table.schema.metadata or {}), _KEY.encode(): str(highest)})
    with contextlib.suppress(AttributeError):  # a DuckDB relation has no room for it
        table.attrs = {**_attributes(table), _KEY: highest}
    return table


def _attributes(frame: Any) -> dict[Any, Any]:
    return found if isinstance(found := getattr(frame, "attrs", None), dict) else {}


def _beside(output: Path) -> Path:
    target = output.resolve()
    return target.with_name(target.name + _SUFFIX)


def _is_ours(path: Path) -> bool:
    """Whether a file is a readable one of alias-em's. Another program's or user's may have such a name."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return b'"highest_cluster_id"' in file.read(100)
    return False


def _read(path: Path) -> dict[str, int]:
    if not path.exists():
        return {}
    with open_json(path, FORMAT, "Restore it; or delete it, and a retired cluster id may be given again.") as content:
        return {digest: int(highest) for digest, highest in content["highest_cluster_id"].items()}


def _digest(cluster_ids: Array) -> str:
    """A hash of the cluster ids in any order. Should two lists share one, the only harm is some unused ids."""
    return f"{int(combine(cluster_ids).sum(dtype=np.uint64)):016x}"
