"""The suffix array of a file's bytes, by prefix doubling.

Suffixes that agree in their first `known` bytes form a group, and a suffix's rank is where its group begins. Sorting a
group by the ranks of the suffixes `known` bytes later doubles what is known. Groups of one are finished, so each round
is a segmented sort with gaps. A file below 2 GiB takes 17 bytes of arrays for each of its own, besides the list of
groups and the sorts' scratch.
"""

from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import warpfold as wf
from common import Array, argument_parser, array_library, blaming, show_arrays


def suffix_array(xp: ModuleType, text: Array) -> Array:
    n, known = len(text), 1
    index = np.int32 if n < 2**31 else np.int64
    suffixes, keys, ranks = (xp.empty(n, index) for _ in range(3))
    starts_group, group_of, slots = xp.empty(n, bool), xp.zeros(n, index), wf.CountingIterator(index(0))

    def begin_so_far(slot: int, starts: bool, old_begin: int) -> int:
        return slot if starts else old_begin

    def later_rank(suffix: int) -> Any:
        return ranks[suffix + known] if suffix + known < n else -1

    def is_unfinished(group: tuple[int, int]) -> bool:
        return group[1] > 1

    wf.sort(text, values=slots, out=(keys, suffixes))
    while True:
        # Groups split wherever the keys just sorted change.
        wf.adjacent_difference(keys, "ne", out=starts_group)
        wf.transform(begin_so_far, slots, starts_group, group_of, out=group_of)
        wf.scan(group_of, "max", out=group_of)
        begins, lengths = wf.select(wf.run_length_encode(group_of, dtype=index), is_unfinished)
        if len(begins) == 0:
            return suffixes

        wf.transform("identity", group_of, out=wf.PermutationIterator(ranks, suffixes))
        wf.transform(later_rank, suffixes, out=keys)
        ends = wf.TransformIterator(wf.ZipIterator(begins, lengths), "add")
        wf.sort(keys, values=suffixes, offsets=(begins, ends), out=(keys, suffixes))
        known *= 2


def main() -> None:
    parser = argument_parser(__doc__, saves_arrays=True)
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    xp = array_library(options.device)
    with blaming(options.file):
        text = np.frombuffer(options.file.read_bytes(), np.uint8)
    show_arrays(options.output, suffixes=suffix_array(xp, xp.asarray(text)))


if __name__ == "__main__":
    main()
