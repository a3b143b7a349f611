"""A Tesseract language's list of words, which it stores as a graph of letters."""

import math
import struct
from collections.abc import Sequence
from functools import lru_cache

HEADER = struct.Struct("<hii")  # a mark, the number of letters, and the number of edges
EDGE = struct.Struct("<Q")  # from the lowest bit: a letter, three flags, and the node it leads to
FLAG_BITS = 3
LAST_EDGE, WORD_END = 1, 4  # the flags of a node's last edge, and of an edge that ends a word
CACHED_NODES = 4096


class Dictionary:
    """Answers `word in dictionary`."""

    def __init__(self, stored: bytes, letters: Sequence[str]) -> None:
        _, count, _ = HEADER.unpack_from(stored)
        self._stored = stored
        self._letters = letters
        self._letter_bits = math.ceil(math.log2(count + 1))
        self._edges = lru_cache(CACHED_NODES)(self._read_edges)

    def __contains__(self, word: object) -> bool:
        node: int | None = 0
        ends_word = False
        for letter in str(word):
            if node is None or letter not in self._edges(node):
                return False
            node, ends_word = self._edges(node)[letter]
        return ends_word

    def _read_edges(self, node: int) -> dict[str, tuple[int | None, bool]]:
        """Return, for each letter that may follow, its node if any, and whether it ends a word."""
        edges = {}
        for (edge,) in EDGE.iter_unpack(memoryview(self._stored)[HEADER.size + node * EDGE.size :]):
            flags, letter = divmod(edge, 1 << self._letter_bits)
            following = flags >> FLAG_BITS or None
            edges[self._letters[letter]] = following, bool(flags & WORD_END)
            if flags & LAST_EDGE:
                break
        return edges
