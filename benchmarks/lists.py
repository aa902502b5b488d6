"""The lists that benchmarks run on: public ones from a data folder, and generated ones kept in a cache."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PUBLIC_DATA = Path(os.environ.get("ALIAS_EM_DATA") or Path(__file__).parents[2] / "shared" / "data")
CACHE = Path(os.environ.get("ALIAS_EM_BENCHMARK_CACHE") or Path(tempfile.gettempdir(), "alias-em-benchmarks"))


@dataclass(frozen=True)
class Listing:
    """A folder with truth.csv, and records.csv or both left.csv and right.csv."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def files(self) -> list[Path]:
        return [path for name in ("records", "left", "right") if (path := self.folder / f"{name}.csv").exists()]

    @property
    def many_to_one(self) -> bool:
        """Whether the left list holds names to look up in the right."""
        return self.folder.parent.name == "lookups"

    @property
    def truth(self) -> Path:
        return self.folder / "truth.csv"


def public_lists() -> dict[str, Listing]:
    if not PUBLIC_DATA.is_dir():
        sys.exit(f"The public lists are not in {PUBLIC_DATA}. Set ALIAS_EM_DATA to their folder.")
    groups = {group: sorted((PUBLIC_DATA / group).iterdir()) for group in ("lists", "links", "lookups", "sources")}
    groups["sources"] = list(map(_stacked, groups["sources"]))
    return {folder.name: Listing(folder) for folders in groups.values() for folder in folders}


def _stacked(sources: Path) -> Path:
    """A folder in which the sources' files are one list, with a blank where a source lacks a column."""
    import pandas as pd

    if not ((folder := CACHE / "stacked" / sources.name) / "truth.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        files = [path for path in sorted(sources.glob("*.csv")) if path.name != "truth.csv"]
        frames = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in files]
        pd.concat(frames).to_csv(folder / "records.csv", index=False)
        shutil.copyfile(sources / "truth.csv", folder / "truth.csv")
    return folder


def generated(generator: str, rows: int, seed: int = 1) -> Listing:
    listing = Listing(CACHE / f"{generator}-{rows}-{seed}")
    if not listing.truth.exists():
        command = ["-m", f"benchmarks.generators.{generator}", str(rows), str(listing.folder), "--seed", str(seed)]
        subprocess.run([sys.executable, *command], check=True, cwd=Path(__file__).parents[1])
    return listing
