"""Tesseract's language files: the weights of the network in one, and the letters that it knows.

The format is that of Tesseract 4 and 5, in its fast and its best variety.
"""

import struct
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from scanfold.content.ocr.dictionary import Dictionary
from scanfold.errors import InstallationError

NETWORK, WORDS, LETTERS, CODES = 17, 19, 21, 22  # places in the file's table of contents
IN_BYTES = 1  # the flag of a matrix that holds 8-bit weights, and a scale for each row
OWN_RATES = 64  # the flag of a group of layers that is followed by their learning rates
GATES = 4  # of an LSTM layer: cell, input, forget and output, in the file's order
SPACE = 0  # its code, in each language
NO_LETTERS = ("Joined", "|Broken|0|1")  # names in the list of letters that stand for none

Matrix = npt.NDArray[np.float32]  # a row for each output; the last column is the bias


@dataclass(frozen=True)
class Lstm:
    """A recurrent layer. Each gate weighs the layer's input, and then its own last output."""

    gates: list[Matrix]
    backward: bool  # it runs from the end of the line


@dataclass(frozen=True)
class Network:
    """The layers of a language's network, in the order in which a line passes them."""

    height: int  # of its input, in pixels
    filters: Matrix  # a 3 by 3 convolution
    pooling: int  # pixels, each way, that become one step
    downward: Lstm  # sums up each column
    along: list[Lstm]
    scoring: Matrix


@dataclass(frozen=True)
class Language:
    """What a network's codes spell."""

    blank: int  # the code for no letter
    letters: dict[tuple[int, ...], str]  # by their codes; a Hangul syllable takes three
    beginnings: set[tuple[int, ...]]  # of those codes, of any length
    words: Container[str]


class _Stream(BytesIO):
    def values(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))

    def number(self) -> int:
        return int(self.values("i")[0])

    def text(self) -> str:
        return self.read(self.number()).decode()

    def array(self, kind: str, count: int) -> npt.NDArray[Any]:
        return np.frombuffer(self.read(count * np.dtype(kind).itemsize), kind, count)


def load(path: Path) -> tuple[Network, Language]:
    """Read a language file, or raise InstallationError if it is damaged or of another design."""
    try:
        return _parsed(path.read_bytes())
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise InstallationError(
            f"The language data {path} cannot be used: {error}. Install it again, from your "
            "system's tesseract-ocr packages, or remove it."
        ) from error


def _parsed(stored: bytes) -> tuple[Network, Language]:
    contents = _Stream(stored)
    starts = contents.array("<i8", contents.number()).tolist()  # -1 for a part that is left out

    def part(place: int) -> bytes:
        end = min((start for start in starts if start > starts[place]), default=len(stored))
        return stored[starts[place] : end] if starts[place] > 0 else b""

    stream = _Stream(part(NETWORK))
    network = _network(_layers(stream, backward=False))
    stream.text()  # the layers again, in words
    *_, blank = stream.values("4i")
    names = [_letter(line.split(" ")[0]) for line in part(LETTERS).decode().split("\n")[1:]]
    letters = _by_codes(names, _Stream(part(CODES)))
    beginnings = {codes[:length] for codes in letters for length in range(1, len(codes) + 1)}
    words = Dictionary(part(WORDS), names) if part(WORDS) else ()
    return network, Language(blank, letters, beginnings, words)


def _letter(name: str) -> str:
    if name == "NULL":
        return " "
    is_full_width = len(name) == 1 and unicodedata.east_asian_width(name) == "F"
    return unicodedata.normalize("NFKC", name) if is_full_width else name


def _by_codes(names: list[str], stream: _Stream) -> dict[tuple[int, ...], str]:
    letters = {}
    for name in names[: stream.number()]:
        _, length = stream.values("bi")
        codes = stream.values(f"{length}i")
        if name not in NO_LETTERS:
            letters[codes] = name
    return letters


def _network(layers: list[tuple[str, Any]]) -> Network:
    match layers:
        case [
            ("Input", (_, height, _, 1, _)),
            ("Convolve", (1, 1)),
            ("Tanh", filters),
            ("Maxpool", (pooling, _)),
            ("SummLSTM", downward),
            *along,
            ("Softmax", scoring),
        ] if all(kind == "LSTM" for kind, _ in along):
            lstms = [layer for _, layer in along]
            return Network(height, filters, pooling, downward, lstms, scoring)
    raise ValueError("its network is not of the usual design")


def _layers(stream: _Stream, backward: bool) -> list[tuple[str, Any]]:
    """Read a layer or a group of them. Return the kind and the content of each."""
    stream.read(1)
    kind = stream.text()
    _, _, flags, *_ = stream.values("bb4i")
    stream.text()  # its name
    match kind:
        case "Input":
            return [(kind, stream.values("5i"))]
        case "Convolve" | "Maxpool":
            return [(kind, stream.values("2i"))]
        case "Tanh" | "Softmax":
            return [(kind, _matrix(stream))]
        case "LSTM" | "SummLSTM":
            stream.number()  # the width of its matrices
            return [(kind, Lstm([_matrix(stream) for _ in range(GATES)], backward))]
        case "Series" | "XYTranspose" | "RTLReversed":
            layers = []
            for _ in range(stream.number()):
                layers += _layers(stream, backward != (kind == "RTLReversed"))
            if flags & OWN_RATES:
                stream.array("<f4", stream.number())
            return layers
    raise ValueError(f"its network has a layer of the unknown kind {kind!r}")


def _matrix(stream: _Stream) -> Matrix:
    flags, rows, columns = stream.values("Bii")
    kind = "i1" if flags & IN_BYTES else "<f8"
    weights = stream.array(kind, 1 + rows * columns)[1:].reshape(rows, columns)  # after a default
    if flags & IN_BYTES:
        weights = weights * stream.array("<f8", stream.number())[:rows, None]
    return weights.astype(np.float32)
