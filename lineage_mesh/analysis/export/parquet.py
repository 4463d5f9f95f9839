"""Parquet. This module needs pyarrow."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lineage_mesh.analysis.export.source import Sink, Source
from lineage_mesh.analysis.export.table import Sort, table_of
from lineage_mesh.model.subgraph import Subgraph

_GROUP_ROWS = 1 << 17
_GROUP_CHARACTERS = 64 << 20
_TYPES = {
    Sort.TEXT: pa.string(),
    Sort.TEXTS: pa.list_(pa.string()),
    Sort.FLAG: pa.bool_(),
    Sort.NUMBER: pa.int64(),
    Sort.TIME: pa.timestamp("us", "UTC"),
}


def write(source: Source) -> Iterator[bytes]:
    columns = [column for group in table_of(Subgraph(), source.head) for column in group.columns]
    schema = pa.schema([(it.name, _TYPES[it.sort]) for it in columns], {"lineage_mesh": source.about})
    sink = Sink()
    with pq.ParquetWriter(sink, schema, compression="zstd", compression_level=1) as writer:
        for page in source:
            table = table_of(page.graph, source.head)
            arrays = [[pa.array(it.values, _TYPES[it.sort]) for it in group.columns] for group in table]
            texts = (it.values for group in table for it in group.columns if it.sort == Sort.TEXT)
            widest = sum(max(map(len, filter(None, values)), default=0) for values in texts)
            rows = min(_GROUP_ROWS, 1 + _GROUP_CHARACTERS // (1 + widest))
            for start in range(0, len(page.graph.edge_source), rows):
                indices = (pa.array(group.picks[start : start + rows].astype(np.int32)) for group in table)
                taken = [it.take(index) for some, index in zip(arrays, indices, strict=True) for it in some]
                writer.write_table(pa.Table.from_arrays(taken, schema=schema))
                yield sink.take()
    yield sink.take()
