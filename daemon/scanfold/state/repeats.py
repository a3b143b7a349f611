"""Have these bytes been delivered before? A small table of the journal, kept in memory."""

import threading
from array import array

from scanfold.state.journal import Entry, Event, Journal

KEY_BYTES = 8  # of a checksum


class Repeats:
    """Holds 16 bytes for each delivery. Its method blocks, and suits any thread."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._keys = bytearray()
        self._offsets = array("Q")
        self._read = 0
        self._lock = threading.Lock()

    def first(self, sha256: str, arrival: str) -> Entry | None:
        """Return the first delivery that another arrival with these bytes had."""
        with self._lock:
            for offset, found in self._journal.checksums(self._read, Event.DELIVERED):
                if found:
                    self._keys += _key(found)
                    self._offsets.append(offset)
                else:
                    self._read = offset
        key = _key(sha256)
        at = self._keys.find(key)
        while at >= 0:
            entry, _ = next(self._journal.entries(self._offsets[at // KEY_BYTES]), (None, 0))
            if entry and entry.delivery and entry.sha256 == sha256:
                return None if entry.id.startswith(arrival) else entry
            at = self._keys.find(key, at + 1)
        return None


def _key(sha256: str) -> bytes:
    return bytes.fromhex(sha256)[:KEY_BYTES]
