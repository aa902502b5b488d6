"""A table, view or query of a DuckDB database, which is opened read-only."""

from pathlib import Path

import duckdb
import pyarrow as pa

from alias_engine.io.formats.batches import fetch
from alias_engine.io.limits import check_width
from alias_engine.io.source import Source
from alias_similarity.errors import AliasError, unknown
from alias_similarity.runtime.database import NO_LOCAL_TIME

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "arrow_large_buffer_size": True,
    "temp_directory": "",
}
_TABLES = """SELECT if(table_schema = 'main', '', table_schema || '.') || table_name, table_schema, table_name
             FROM information_schema.tables ORDER BY 1"""


def read(path: Path, source: Source, encoding: str | None, notes: list[str]) -> pa.Table:
    try:
        with duckdb.connect(f"duckdb:{path.resolve()}", read_only=True, config=_SETTINGS) as connection:
            connection.execute(NO_LOCAL_TIME)
            # A view in somebody else's database must not reach other files or the network.
            connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            rows = connection.sql(_query(connection, source))
            check_width(len(rows.columns), source)
            return fetch(connection, rows)
    except duckdb.Error as error:
        cause = str(error).partition("\n\n")[0]
        if "set lock" in cause or "handle conflict" in cause or isinstance(error, duckdb.ConnectionException):
            cause = "It is open elsewhere. Close it there; or, in Python, pass a relation such as con.table(...)."
        raise AliasError(f"{source.path} cannot be read: {cause}") from None


def _query(connection: duckdb.DuckDBPyConnection, source: Source) -> str:
    tables = {shown: names for shown, *names in connection.sql(_TABLES).fetchall()}
    if source.part is None and len(tables) != 1:
        raise AliasError(
            f"{source} has {len(tables)} tables{': ' if tables else ''}{', '.join(tables)}. "
            f'Name one as in {source}::TABLE, or a query as in "{source}::SELECT ...".'
        )
    wanted = source.part or next(iter(tables))
    for shown, names in tables.items():
        if wanted.casefold() in (shown.casefold(), ".".join(names).casefold()):
            return "FROM " + ".".join('"{}"'.format(name.replace('"', '""')) for name in names)
    if len(wanted.split()) == 1:
        raise AliasError(f"{source.path}: {unknown('table', wanted, tables)}")
    if [statement.type for statement in connection.extract_statements(wanted)] != [duckdb.StatementType.SELECT]:
        raise AliasError(f"{source.path}: what follows :: is a table's name or one SELECT query.")
    return wanted
