"""The index's passages as one table, with the columns of their files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import dataset, parquet

from raysem.corpus.shard import OWN
from raysem.data.records import Described

LONGEST_CELL = 500
"""A column with a longer one is text, and does not describe a passage."""


class Passages:
    """The columns of all passages and of their files. Each is read when it is asked for."""

    def __init__(self, table: dataset.Dataset, described: Described, source: str) -> None:
        self._table, self.source = table, source
        self._of_files = pd.DataFrame.from_dict(described, "index", str)
        own = [name.removeprefix(OWN) for name in table.schema.names if name.startswith(OWN)]
        self.names: list[str] = list(dict.fromkeys([*self._of_files, *own]))
        self.file, self.words = self.fact("file"), self.fact("words").to_numpy()

    @classmethod
    def read(cls, tables: Sequence[Path], described: Described, source: str) -> "Passages":
        """`tables` are the shards'."""
        schema = pa.unify_schemas([parquet.read_schema(table) for table in tables])
        return cls(dataset.dataset(list(map(str, tables)), schema), described, source)

    def fact(self, name: str) -> pd.Series:
        return self._table.to_table(columns=[name])[name].to_pandas()

    def __getitem__(self, name: str) -> pd.Series:
        cells = self.file.map(self._of_files[name]) if name in self._of_files else self.fact(OWN + name)
        return cells.fillna("").astype(str).str.strip()

    def place(self, number: int) -> str:
        return ", ".join(filter(None, (self.file[number], self.fact("place")[number])))

    def columns_of(self, numbers: np.ndarray) -> dict[str, list[str]]:
        """What the user's own columns say of these passages."""
        cells = ((name, self[name].iloc[numbers]) for name in self.names)
        return {name: own.tolist() for name, own in cells if 0 < own.str.len().max() <= LONGEST_CELL}
