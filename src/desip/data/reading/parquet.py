"""Read a Parquet file, or a folder of its parts."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import dataset, parquet

from desip.data.columns import as_pandas
from desip.data.reading.pieces import Pieces, rows_in_piece
from desip.data.reading.raw import Raw


def _is_scalar(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return not (pa.types.is_nested(kind) or "binary" in str(kind))


def _batches(parts: parquet.ParquetDataset, size: int) -> Iterator[pa.Table]:
    """Pages are read as they are needed, since one row group may hold the whole table."""
    lazily = dataset.ParquetFragmentScanOptions(use_buffered_stream=True, pre_buffer=False)
    waiting = parts.schema.empty_table()
    for part in parts.fragments:
        for batch in part.to_batches(
            parts.schema,
            batch_size=size,
            batch_readahead=0,
            fragment_scan_options=lazily,
            use_threads=False,
        ):
            if len(waiting) and len(waiting) + len(batch) > size:
                yield waiting
                waiting = parts.schema.empty_table()
            waiting = pa.Table.from_batches([*waiting.to_batches(), batch], parts.schema)
    yield waiting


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

    def frames() -> Iterator[pd.DataFrame]:
        done, counters = 0, _counters(parts)
        size = rows_in_piece(len(parts.schema))
        for table in _batches(parts, size) if in_pieces else [parts.read()]:
            table.validate(full=True)
            frame, rows = as_pandas(table.drop_columns(other)), slice(done, done + len(table))
            for name, numbers in counters.items():
                frame.index = pd.Index(numbers[rows], name=name)
            named = [name for name in frame.index.names if name and name not in frame]
            frame = frame.reset_index(named)
            text = [name for name in frame if isinstance(frame[name].dtype, pd.StringDtype)]
            frame = frame.astype(dict.fromkeys(text, "category"))
            yield frame.set_axis(range(rows.start + 1, (done := rows.stop) + 1))

    notes = [f"Left out '{name}': it holds lists, records or bytes." for name in other]
    return Raw(Pieces.stored(frames()), notes=notes)
