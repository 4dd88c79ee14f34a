"""From a file to its tables of records. Each format's library is imported only when needed."""

import warnings
from collections.abc import Iterator
from typing import Any

from irostereo.data.delimited import delimited_rows
from irostereo.data.files import File, open_bytes, suffix
from irostereo.data.header import Wanted, with_header
from irostereo.data.json_files import json_rows
from irostereo.data.options import TableOptions
from irostereo.data.records import Rows, Table
from irostereo.data.values import LARGEST_EXACT_NUMBER
from irostereo.errors import DataError

TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")

_PARQUET_BATCH_ROWS = 1_000
_PARQUET_BUFFER_BYTES = 1 << 20


def read_tables(file: File, options: TableOptions) -> Iterator[Table]:
    """One table, or one for each sheet of a workbook. Go through each before taking the next."""
    kind = suffix(file)
    if kind == ".xlsx":
        yield from _sheets(file, Wanted.given(options))
    elif kind == ".parquet":
        yield Table(str(file), _parquet_rows(file), "row")
    elif kind in (".json", ".jsonl", ".ndjson", ".js"):
        yield Table(str(file), json_rows(file, options.encoding))
    else:
        yield Table(str(file), delimited_rows(file, Wanted.given(options), options.encoding))


def _parquet_rows(file: File) -> Rows:
    import pyarrow
    import pyarrow.parquet

    with open_bytes(file) as stream:
        try:
            # Without a buffer, pyarrow reads a whole row group, which can be the whole file.
            parquet = pyarrow.parquet.ParquetFile(
                stream, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False
            )
            # Converting times is slow, and imports pandas.
            fields = parquet.schema_arrow
            names = [field.name for field in fields if not pyarrow.types.is_temporal(field.type)]
            batches = parquet.iter_batches(_PARQUET_BATCH_ROWS, columns=names, use_threads=False)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), start=1)
        except (pyarrow.ArrowException, ValueError) as error:
            raise DataError(f"{file}: cannot be read as Parquet: {error}") from error


def _sheets(file: File, wanted: Wanted) -> Iterator[Table]:
    try:
        import openpyxl
    except ImportError as error:
        raise DataError(
            f"{file}: to read spreadsheets, run in the project's folder: pip install '.[xlsx]'"
        ) from error
    with open_bytes(file) as stream:
        try:
            # The warnings are about styles, which are not read.
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except (KeyError, ValueError, TypeError, SyntaxError) as error:
            raise DataError(f"{file}: cannot be read as a workbook: {error}") from error
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            name = sheet.title if len(sheets) > 1 else None
            origin = f"{file}, sheet {name}" if name else str(file)
            yield Table(origin, with_header(_cells(sheet, origin), wanted, origin), "row", name)


def _cells(sheet: Any, origin: str) -> Iterator[tuple[int, list[Any]]]:
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        if isinstance(cell, int) and abs(cell) >= LARGEST_EXACT_NUMBER:
            return float(cell)
        return unescape(cell) if isinstance(cell, str) else "" if cell is None else cell

    # Many programs state a sheet's size wrongly.
    sheet.reset_dimensions()
    try:
        for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
            yield number, list(map(value, cells))
    except (LookupError, ValueError, TypeError, SyntaxError) as error:
        raise DataError(f"{origin}: cannot be read as a workbook: {error}") from error
