"""Parquet, through the optional pyarrow."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from caliblab.data.arrays import Floats
from caliblab.data.cells import cell_text
from caliblab.data.checks import quoted
from caliblab.io.errors import ReadError
from caliblab.io.formats.files import File, damaged
from caliblab.io.formats.tables import SAMPLE_ROWS, Addition, Block, FileTable

_BATCH_ROWS = 131_072


class ParquetTable(FileTable):
    def __init__(self, file: File) -> None:
        self.file = file
        with file.open() as stream, damaged(file, "Parquet"):
            source = pq.ParquetFile(stream)
            self._schema, self._length = source.schema_arrow, source.metadata.num_rows
            sample = [
                list(map(_text, record.values()))
                for batch in islice(source.iter_batches(SAMPLE_ROWS), 1)
                for record in batch.to_pylist()
            ]
        super().__init__(file.name, self._schema.names, sample)

    def _pieces(
        self, numeric: Sequence[int], text: Sequence[int], wanted: list[str] | None
    ) -> Iterator[tuple[Block, Any]]:
        names, done = self._schema.names, 0
        with self.file.open() as stream, damaged(self.file, "Parquet"):
            for batch in pq.ParquetFile(stream, pre_buffer=False).iter_batches(
                _BATCH_ROWS, columns=wanted
            ):
                rows = range(done + 1, done + len(batch) + 1)
                done += len(batch)
                scores = [_numbers(batch.column(names[at])) for at in numeric]
                labels = [_texts(batch.column(names[at])) for at in text]
                yield Block(rows, scores, labels, done / self._length), batch

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[Block]:
        wanted = [self._schema.names[at] for at in {*numeric, *text}]
        return (block for block, _ in self._pieces(numeric, text, wanted))

    def write(self, output: IO[bytes], addition: Addition) -> None:
        schema = self._schema
        for name in addition.names:
            schema = schema.append(pa.field(name, pa.float64()))
        with self.file.open() as stream:
            stored = pq.read_metadata(stream).row_group(0).to_dict()["columns"]
        compression = stored[0]["compression"].replace("UNCOMPRESSED", "NONE")
        int96 = any(column["physical_type"] == "INT96" for column in stored)  # Spark's timestamps
        with pq.ParquetWriter(
            output, schema, compression=compression, use_deprecated_int96_timestamps=int96
        ) as writer:
            for block, batch in self._pieces(addition.sources, addition.text, None):
                added = [pa.array(column, from_pandas=True) for column in addition.of(block).T]
                writer.write_batch(pa.record_batch([*batch.columns, *added], schema=schema))


def merge_parts(folder: Path, output: IO[bytes]) -> None:
    """Write as one file the parts that Spark leaves in a folder, with its partitions as columns."""
    from pyarrow import dataset

    try:
        parts = dataset.dataset(folder, format="parquet", partitioning="hive")
        with pq.ParquetWriter(output, parts.schema) as writer:
            for batch in parts.to_batches(batch_size=_BATCH_ROWS, fragment_readahead=1):
                writer.write_batch(batch)
    except (pa.ArrowException, OSError) as error:
        reason = quoted(str(error))
        raise ReadError(f"{quoted(folder.name)} is no folder of Parquet parts: {reason}") from None


def _numbers(column: Any) -> Floats | list[str]:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        values: Floats = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return values
    return _texts(column)


def _text(value: Any) -> str:
    """Spark's vectors are structs: dense ones, of type 1, hold all of their values."""
    if isinstance(value, dict) and value.keys() == {"type", "size", "indices", "values"}:
        return str(value["values"]) if value["type"] == 1 else "a sparse vector"
    return cell_text(value)


def _texts(column: Any) -> list[str]:
    if pa.types.is_nested(column.type):
        return list(map(_text, column.to_pylist()))
    texts: list[str] = (
        column.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False).tolist()
    )
    return texts
