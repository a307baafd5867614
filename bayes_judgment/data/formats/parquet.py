"""Parquet files, read a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayes_judgment.data.errors import DataError
from bayes_judgment.data.formats.grid import Grid, named_grid
from bayes_judgment.data.limits import check_limit
from bayes_judgment.data.text import cell_text

PARQUET = {".parquet", ".pq"}
_BATCH = 1024


def parquet_grid(path: Path, name: str) -> Grid:
    with _opened(path, name) as file:
        about, schema = file.metadata, file.schema_arrow
        check_limit("rows", about.num_rows, name)
        unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        check_limit("megabytes in one file", unpacked / 1e6, f"{name}, unpacked")
        ordered = [each.name for each in schema if getattr(each.type, "ordered", False)]
        factors = file.read(ordered).unify_dictionaries()
    levels = {
        column: [cell_text(level) for level in chunk.dictionary.to_pylist()]
        for column in ordered
        for chunk in factors[column].chunks[:1]
    }

    def records() -> Iterator[Sequence[Any]]:
        with _opened(path, name) as file:
            for batch in file.iter_batches(_BATCH):
                yield from zip(*map(_cells, batch.columns), strict=True)

    return named_grid(schema.names, records, levels=levels)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            yield parquet.ParquetFile(file)
    except (ArrowException, OSError) as error:
        raise DataError(f"{name} is not a readable Parquet file ({error}).") from None


def _cells(column: Any) -> list[Any]:
    cells = column.to_pylist()
    return list(map(cell_text, cells)) if column.type.num_fields else cells
