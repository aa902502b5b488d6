from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from alias_em.cli.main import main
from benchmarks.generators import customers
from benchmarks.lists import PUBLIC_DATA
from tests.helpers import lacking, write_csv

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared_data():
    if not PUBLIC_DATA.is_dir():
        lacking(f"the public benchmark lists are not in {PUBLIC_DATA}")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def people():
    """A generated list and its truth, as pandas frames."""
    return tuple(table.to_pandas() for table in customers.generate(600, seed=3))


@pytest.fixture
def people_files(people):
    for frame, name in zip(people, ("people.csv", "truth.csv"), strict=True):
        frame.to_csv(name, index=False)


@pytest.fixture
def small_list():
    write_csv(
        "list.csv", "id,name,city", "a,Anna Smith,Leeds", "b,Ana Smith,Leeds", "c,Bob Jones,York", "d,ANNA SMITH,York"
    )
    Path("rules.txt").write_text(
        'format = 1\nif edit("name") >= 0.85 and same("city"):\n    duplicate(0.9)\nelse:\n    distinct()\n'
    )


@pytest.fixture
def cli():
    def run(line, *more, status=0, keys=None):
        result = CliRunner().invoke(main, [*line.split(), *map(str, more)], input=keys, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
