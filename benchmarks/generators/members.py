"""A club's members: a shape that nothing is tuned on, with one name column, places, amounts, ranges and free text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.generators import customers, listing
from benchmarks.generators.noise import as_text, concatenate


def generate(rows: int, seed: int) -> tuple[pa.Table, pa.Table]:
    """Generate member records sorted by name, as an export would be, and the truth about them."""
    people, truth = customers.generate(rows, seed)
    rng, entity = np.random.default_rng(seed), truth["entity"].to_numpy()

    def joined(*names: str) -> pa.Array:
        return pc.binary_join_element_wise(*(people[name] for name in names), " ", null_handling="replace")

    def own(low: float, high: float, slip: float) -> np.ndarray:
        return rng.uniform(low, high, entity.max() + 1)[entity] + rng.normal(0, slip, rows)

    since = own(1980, 2015, 0.2).astype(int)
    columns = {
        "id": people["id"],
        "name": joined("first_name", "surname"),
        "born": people["dob"],
        "address": joined("street", "city", "zip"),
        "phone": people["phone"],
        "place": concatenate(as_text(own(30, 48, 1e-3).round(5)), ", ", as_text(own(-120, -75, 1e-3).round(5))),
        "paid": as_text(own(20, 5000, 3).round(2)),
        "years": concatenate(as_text(since), "-", as_text(since + 9)),
    }
    return pa.table(columns).sort_by("name"), truth


if __name__ == "__main__":
    listing.run_command_line(generate)
