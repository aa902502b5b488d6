"""Starts or joins a Spark session, and turns its failures into messages."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from alias_similarity.errors import AliasError


def session_for(master: str | None, *lists: Any) -> Any:
    """A DataFrame's own session, or else the running one, or else a new one."""
    for each in lists:
        if type(each).__module__.startswith("pyspark.sql.connect"):
            raise AliasError("Spark Connect cannot be used: it has no broadcasts. Use a classic SparkSession.")
        if hasattr(each, "sparkSession"):
            return each.sparkSession
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise AliasError("Spark needs Java 17 or 21. Install a JDK, such as OpenJDK, and put java on the PATH.")
    # Only Arrow data passes between Spark and Python here.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    builder = SparkSession.builder.appName("alias-em")
    if not (SparkSession.getActiveSession() or "PYSPARK_GATEWAY_PORT" in os.environ):  # spark-submit has its settings
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("PYTHONWARNINGS", "ignore::FutureWarning")
        master = master or "local[*]"
        settings = {"log.level": "OFF", "ui.showConsoleProgress": "false", "driver.maxResultSize": "0"}
        settings |= {"sql.session.timeZone": "UTC", "sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"}
        settings["driver.memory"] = f"{max(psutil.virtual_memory().total >> 32, 1)}g"
        if master.startswith("local"):  # nothing listens beyond this machine
            settings |= {"ui.enabled": "false", "driver.bindAddress": "127.0.0.1", "driver.host": "127.0.0.1"}
        builder = builder.config(map={f"spark.{name}": value for name, value in settings.items()})
    with translated():
        return (builder.master(master) if master else builder).getOrCreate()


@contextmanager
def translated() -> Iterator[None]:
    """Turn a Spark failure into an `AliasError`: a task's own message, or else Spark's deepest."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if own := re.findall(r"AliasError: (.+)", text):
            raise AliasError(own[-1]) from None
        if re.search(r"No module named '(alias_\w+)'", text):
            raise AliasError(
                "alias-em is not installed in the Python of Spark's workers. See docs/scale.md."
            ) from error
        causes = re.findall(r"^(?:Caused by: |: )?[\w.$]+(?:Error|Exception): (.+)", text, re.MULTILINE)
        raise AliasError(f"Spark failed: {(causes or [text])[-1].splitlines()[0][:400]}") from error
