"""Putting all of a document's layers on a copy of it."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pymupdf import PDF_ENCRYPT_KEEP, Document

from scanfold.errors import DocumentError
from scanfold.layer.graft import add_layer
from scanfold.layer.progress import Progress
from scanfold.layer.strip import strip_hidden_text, strips_cleanly
from scanfold.layer.verify import verify
from scanfold.pdf import MUPDF_ERRORS
from scanfold.pdf.opening import open_pdf
from scanfold.pdf.render import forget_decoded
from scanfold.workers.tasks import Placement


def assemble(
    source: Path,
    output: Path,
    placements: Sequence[Placement],
    progress: Progress,
    passwords_file: Path | None,
    tick: Callable[[], None],
) -> list[int]:
    """Write and verify the output. Return the pages whose old layer would not come off without a trace."""
    with open_pdf(source, passwords_file) as trial:
        stuck = [
            p.number
            for p in placements
            if p.replace_layer and not _strips_cleanly(trial, p.number, tick)
        ]

    def write(incremental: bool) -> None:
        shutil.copyfile(source, output)
        with open_pdf(output if incremental else source, passwords_file) as document:
            for placement in placements:
                tick()
                page = document[placement.number - 1]
                if placement.replace_layer and placement.number not in stuck:
                    strip_hidden_text(page)
                add_layer(page, progress.layer(placement.number))
                if placement.turn:
                    page.set_rotation((page.rotation + placement.turn) % 360)
                forget_decoded()
            document.save(
                str(output), incremental=incremental, encryption=PDF_ENCRYPT_KEEP, deflate=True
            )
        with open_pdf(source, passwords_file) as before, open_pdf(output, passwords_file) as after:
            verify(
                before,
                after,
                {p.number: partial(progress.text, p.number) for p in placements},
                tick,
            )
            if after.is_repaired:
                raise ValueError("the output's index is broken")

    try:
        write(incremental=True)  # the delivery then begins with the scanner's own bytes
    except (*MUPDF_ERRORS, DocumentError):
        write(incremental=False)  # a sloppy file cannot be appended to
    return stuck


def _strips_cleanly(document: Document, number: int, tick: Callable[[], None]) -> bool:
    tick()
    try:
        return strips_cleanly(document[number - 1])
    except MUPDF_ERRORS:
        return False
    finally:
        forget_decoded()
