"""Splink on the generated customer list, with the cleaning and the model a competent user would write."""

import argparse
import logging
from collections.abc import Callable

import duckdb
import splink.comparison_level_library as levels
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink.comparison_library import CustomComparison

BLOCKING_KEYS = (
    ("phone",),
    ("email",),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("zip", "dob"),
    ("zip", "street"),
    ("first_name", "surname"),
    ("zip", "surname"),
    ("zip", "first_name"),
    ("city", "dob"),
)
CANDIDATE_MATCH_WEIGHTS = range(19)

CLEANING_SQL = """
CREATE MACRO known(text) AS CASE WHEN text NOT IN (
    '', 'unknown', 'n/a', '1900-01-01', 'none@example.com', '0000000000', '9999999999', '00000'
) THEN text END;

CREATE TABLE customers AS SELECT
    id::INTEGER AS id,
    known(rtrim(lower(first_name), '.')) AS first_name,
    known(rtrim(lower(surname), '.')) AS surname,
    known(dob) AS dob,
    known(lower(email)) AS email,
    known(right(regexp_replace(phone, '[^0-9]+', '', 'g'), 10)) AS phone,
    -- The number and the name alone, which spares expanding abbreviations.
    regexp_extract(known(lower(street)), '^[^ ]* ?[^ ]*') AS street,
    known(lower(city)) AS city,
    known(zip) AS zip
FROM records;

-- A switchboard number says little about who is calling, and makes a huge block.
UPDATE customers SET phone = NULL
WHERE phone IN (SELECT phone FROM customers GROUP BY phone HAVING count(*) > 50);
"""


def compare_name(column: str, *extra_conditions: str) -> CustomComparison:
    return CustomComparison(
        [
            levels.NullLevel(column),
            levels.ExactMatchLevel(column, term_frequency_adjustments=True),
            levels.JaroWinklerLevel(column, 0.9),
            *map(levels.CustomLevel, extra_conditions),
            levels.JaroWinklerLevel(column, 0.78),
            levels.ElseLevel(),
        ],
        column,
    )


def compare(name: str, null_condition: str, *conditions: str) -> CustomComparison:
    null_level = levels.CustomLevel(null_condition).configure(is_null_level=True)
    return CustomComparison([null_level, *map(levels.CustomLevel, conditions), levels.ElseLevel()], name)


def untrained_settings() -> SettingsCreator:
    same_home = "street_l = street_r AND (zip_l = zip_r OR city_l = city_r)"
    comparisons = [
        compare_name(
            "first_name",
            "first_name_l = surname_r OR first_name_r = surname_l",
            "starts_with(first_name_l, first_name_r) OR starts_with(first_name_r, first_name_l)",
        ),
        compare_name("surname", "surname_l = first_name_r OR surname_r = first_name_l"),
        compare(
            "dob",
            "dob_l IS NULL OR dob_r IS NULL",
            "dob_l = dob_r",
            "dob_l = left(dob_r, 5) || right(dob_r, 2) || substr(dob_r, 5, 3)",
            "hamming(dob_l, dob_r) = 1",
        ),
        compare(
            "email",
            "email_l IS NULL OR email_r IS NULL",
            "email_l = email_r",
            # Namesakes have alike mailboxes, so a near miss has to keep the domain and the digits.
            "regexp_extract(email_l, '[0-9]+@.*') = nullif(regexp_extract(email_r, '[0-9]+@.*'), '')",
        ),
        # A household shares all of these, so separate comparisons would count one fact three times.
        compare(
            "contact",
            "(zip_l IS NULL OR zip_r IS NULL) AND (city_l IS NULL OR city_r IS NULL)"
            " AND (phone_l IS NULL OR phone_r IS NULL)",
            f"phone_l = phone_r OR ({same_home})"
            " OR (zip_l = zip_r AND jaro_winkler_similarity(street_l, street_r) >= 0.9)",
            "zip_l = zip_r",
            "city_l = city_r",
        ),
    ]
    return SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[block_on(*key) for key in BLOCKING_KEYS],
        retain_matching_columns=False,
    )


def load(records: str, settings: SettingsCreator | str) -> tuple[duckdb.DuckDBPyConnection, Linker]:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
    connection.read_csv(records, header=True, all_varchar=True).to_table("records")
    connection.execute(CLEANING_SQL)
    return connection, Linker(DuckDBAPI(connection).register("customers"), settings, logging.WARNING)


def train(records: str, model: str) -> None:
    _, linker = load(records, untrained_settings())
    sure_matches = [block_on("first_name", "surname", "dob"), block_on("first_name", "email")]
    linker.training.estimate_probability_two_random_records_match(sure_matches, recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=1)
    # Looser blocks are full of relatives and namesakes, whom EM would learn as matches.
    for key in (("first_name", "surname", "dob"), ("dob", "email"), ("first_name", "phone")):
        linker.training.estimate_parameters_using_expectation_maximisation(
            block_on(*key), estimate_without_term_frequencies=True
        )
    linker.misc.save_model_to_json(model, overwrite=True)


def pairwise_f1(connection: duckdb.DuckDBPyConnection, clusters: str) -> float:
    def pairs_sharing(columns: str) -> int:
        sizes = f"SELECT count(*) AS size FROM {clusters} JOIN truth USING (id) GROUP BY {columns}"
        return connection.sql(f"SELECT sum(size * (size - 1) // 2) FROM ({sizes})").fetchall()[0][0]

    return 2 * pairs_sharing("cluster_id, entity") / (pairs_sharing("cluster_id") + pairs_sharing("entity"))


def tune(records: str, model: str, truth: str) -> None:
    connection, linker = load(records, model)
    connection.read_csv(truth, header=True).to_table("truth")
    thresholds = [round(1 / (1 + 2**-weight), 6) for weight in CANDIDATE_MATCH_WEIGHTS]
    predictions = linker.inference.predict(threshold_match_probability=thresholds[0])
    scores = {}
    for threshold in thresholds:
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, threshold)
        scores[threshold] = pairwise_f1(connection, clusters.physical_name)
        clusters.drop_table_from_database_and_remove_from_cache()
    best = max(scores, key=scores.__getitem__)
    print(f"threshold {best} f1 {scores[best]:.4f}")


def apply(records: str, model: str, out: str, threshold: float) -> None:
    connection, linker = load(records, model)
    predictions = linker.inference.predict(threshold_match_probability=threshold)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, threshold)
    connection.sql(
        f"SELECT records.*, cluster_id FROM records JOIN {clusters.physical_name} AS clusters"
        " ON records.id::INTEGER = clusters.id"
    ).write_csv(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    subparsers = parser.add_subparsers(required=True)

    def add_command(command: Callable[..., None], summary: str, *paths: str) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(command.__name__, help=summary)
        subparser.set_defaults(command=command)
        for path in ("records", "model", *paths):
            subparser.add_argument(path)
        return subparser

    add_command(train, "estimate a model without labels")
    add_command(tune, "print the best threshold in hindsight and its pairwise F1", "truth")
    apply_parser = add_command(apply, "write every row with its cluster_id", "out")
    apply_parser.add_argument("--threshold", type=float, required=True, help="a match probability")
    arguments = vars(parser.parse_args())
    arguments.pop("command")(**arguments)


if __name__ == "__main__":
    main()
