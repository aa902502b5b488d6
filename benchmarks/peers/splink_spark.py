"""The model of `splink_customers`, applied by Splink's Spark backend: `MASTER RECORDS MODEL OUT THRESHOLD`."""

import json
import logging
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession
from splink import Linker, SparkAPI

KNOWN = (
    "CASE WHEN {0} NOT IN ('', 'unknown', 'n/a', '1900-01-01', 'none@example.com', '0000000000', '9999999999', '00000')"
    " THEN {0} END"
)
CLEANED = {
    "first_name": "trim(TRAILING '.' FROM lower(first_name))",
    "surname": "trim(TRAILING '.' FROM lower(surname))",
    "dob": "dob",
    "email": "lower(email)",
    "phone": "right(regexp_replace(phone, '[^0-9]+', ''), 10)",
    "street": "regexp_extract(lower(street), '^[^ ]* ?[^ ]*', 0)",
    "city": "lower(city)",
    "zip": "zip",
}
# DuckDB's SQL as Spark spells it. For two dates, one edit is one changed character.
SPELLINGS = {
    '\\"': "`",
    '"duckdb"': '"spark"',
    "starts_with": "startswith",
    "hamming(": "levenshtein(",
    "'[0-9]+@.*')": "'[0-9]+@.*', 0)",
}


def main(master: str, records: str, model: str, out: str, threshold: str) -> None:
    spark = SparkSession.builder.master(master).appName("splink").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    text = Path(model).read_text()
    for duckdb, own in SPELLINGS.items():
        text = text.replace(duckdb, own)
    rows = spark.read.csv(records, header=True).cache()
    cleaned = rows.selectExpr("int(id) AS id", *(f"{KNOWN.format(sql)} AS {name}" for name, sql in CLEANED.items()))
    switchboards = [row.phone for row in cleaned.groupBy("phone").count().where("count > 50").collect() if row.phone]
    with tempfile.TemporaryDirectory() as folder:
        spark.sparkContext.setCheckpointDir(folder)
        backend = SparkAPI(spark_session=spark, register_udfs_automatically=False)
        customers = cleaned.replace(switchboards, None, "phone").cache()
        linker = Linker(backend.register(customers), json.loads(text), logging.WARNING)
        predictions = linker.inference.predict(threshold_match_probability=float(threshold))
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, float(threshold))
        found = clusters.as_spark_dataframe().selectExpr("string(id) AS id", "cluster_id")
        rows.join(found, "id").coalesce(1).write.csv(f"{folder}/parts", header=True)
        next(Path(folder, "parts").glob("part-*")).replace(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
