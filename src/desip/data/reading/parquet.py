"""Read a Parquet file, or a folder of its parts."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import dataset, parquet

from desip.data.columns import as_pandas
from desip.data.reading import pieces
from desip.data.reading.pieces import Pieces, check_fits_whole, rows_in_piece
from desip.data.reading.raw import Raw

_BUFFER = 2**16  # For each column. Without one, a row group is read whole.


def _is_scalar(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return not (pa.types.is_nested(kind) or "binary" in str(kind))


def _batches(part: dataset.ParquetFileFragment, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """With the folder's columns. A data set's own scanner would read far ahead."""
    keys = dataset.get_partition_keys(part.partition_expression)
    with parquet.ParquetFile(part.path, buffer_size=_BUFFER, pre_buffer=False) as file:
        own = set(schema.names) & set(file.schema_arrow.names)
        written = sum(group.total_byte_size for group in part.row_groups)
        size = rows_in_piece(len(schema), written // max(1, file.metadata.num_rows))
        for batch in file.iter_batches(size, columns=sorted(own), use_threads=False):
            columns = [
                batch[field.name].cast(field.type)
                if field.name in own
                else pa.repeat(pa.scalar(keys.get(field.name), field.type), len(batch))
                for field in schema
            ]
            yield pa.record_batch(columns, schema=schema)


def _pieces(parts: parquet.ParquetDataset, other: list[str]) -> Iterator[pa.Table]:
    """Small parts are joined, since each piece costs a fixed time."""
    schema = pa.schema(
        [one for one in parts.schema if one.name not in other], parts.schema.metadata
    )
    waiting, count = list[pa.RecordBatch](), 0
    for batch in (batch for part in parts.fragments for batch in _batches(part, schema)):
        if count and count + len(batch) > pieces.FEWEST_ROWS:
            yield pa.Table.from_batches(waiting, schema)
            waiting, count = [], 0
        waiting.append(batch)
        count += len(batch)
    yield pa.Table.from_batches(waiting, schema)


def _counters(parts: parquet.ParquetDataset) -> dict[str, range]:
    """pandas stores an index that counts the rows as its bounds alone."""
    stored = (parts.schema.pandas_metadata or {}).get("index_columns", [])
    return {
        one["name"]: numbers
        for one in stored
        if isinstance(one, dict) and one["name"] and one["name"] not in parts.schema.names
        if len(numbers := range(one["start"], one["stop"], one["step"]))
        == sum(part.count_rows() for part in parts.fragments)
    }


def read_parquet(path: Path, in_pieces: bool) -> Raw[Pieces]:
    parts = parquet.ParquetDataset(path)
    other = [field.name for field in parts.schema if not _is_scalar(field.type)]
    if not in_pieces:
        check_fits_whole(sum(part.count_rows() for part in parts.fragments), len(parts.schema))

    def frames() -> Iterator[pd.DataFrame]:
        done, counters = 0, _counters(parts)
        for table in _pieces(parts, other) if in_pieces else [parts.read().drop_columns(other)]:
            table.validate(full=True)
            frame, rows = as_pandas(table), slice(done, done + len(table))
            for name, numbers in counters.items():
                frame.index = pd.Index(numbers[rows], name=name)
            named = [name for name in frame.index.names if name and name not in frame]
            frame = frame.reset_index(named)
            text = [name for name in frame if isinstance(frame[name].dtype, pd.StringDtype)]
            frame = frame.astype(dict.fromkeys(text, "category"))
            yield frame.set_axis(range(rows.start + 1, (done := rows.stop) + 1))

    notes = [f"Left out '{name}': it holds lists, records or bytes." for name in other]
    return Raw(Pieces.stored(frames()), notes=notes)
