"""Loads lists into Spark, and gives the driver a sample of each."""

from typing import Any

from alias_em.spark import files
from alias_em.spark.connection import session_for
from alias_em.spark.distributed_list import DistributedList
from alias_engine.io.table import Table


class SparkReader:
    """Reads for a `Job` or a `Session`. Afterwards, `lists` holds every row."""

    lists: DistributedList

    def __init__(self, master: str | None) -> None:
        self._master = master

    def read_sample(self, data: Any, right: Any, encoding: str | None) -> list[Table]:
        """A `TableReader`. Spark reads UTF-8 only, so `encoding` is not used."""
        spark = session_for(self._master, data, right)
        self.lists = DistributedList([files.read(spark, each) for each in (data, right) if each is not None])
        return self.lists.sample_tables()
