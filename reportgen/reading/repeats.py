"""Whether the ids of a column repeat, found out without keeping them."""

from collections import Counter
from typing import Any

import pyarrow as pa

from .text import Missing

# A short file is checked in full. Further on, the first ids are looked for, and in the end only the very first, which
# is five times as fast and still finds stacked models, where every id comes again.
ROWS_SEEN_IN_FULL, FIRST_IDS, CLOSELY_WATCHED_ROWS = 50_000, 1000, 300_000


class RepeatWatch:
    def __init__(self, missing: Missing) -> None:
        self.missing, self.rows, self.repeats = missing, 0, False
        self.first: Any = None

    def see(self, ids: Any) -> None:
        if self.repeats or pa.types.is_nested(ids.type):
            return
        ids = ids.dictionary_decode() if pa.types.is_dictionary(ids.type) else ids
        if self.first is None or not len(self.first):
            counts = Counter(ids[:ROWS_SEEN_IN_FULL].to_pylist())
            self.repeats = any(self._is_an_id(each) for each, times in counts.items() if times > 1)
            # Slices, since `pa.array` would import pandas.
            kept = [ids[row : row + 1] for row, each in enumerate(ids[:FIRST_IDS].to_pylist()) if self._is_an_id(each)]
            self.first, ids = pa.concat_arrays([ids[:0], *kept]), ids[ROWS_SEEN_IN_FULL:]
        if len(ids) and len(self.first) and not self.repeats:
            import pyarrow.compute as pc

            first = self.first if self.first.type == ids.type else self.first.cast(ids.type)
            seen = pc.is_in(ids, first) if self.rows < CLOSELY_WATCHED_ROWS else pc.equal(ids, first[0])
            self.repeats = seen.true_count > 0
        self.rows += len(ids)

    def _is_an_id(self, value: object) -> bool:
        return value is not None and not self.missing(str(value))
