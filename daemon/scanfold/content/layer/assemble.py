"""Putting all of a document's layers on a copy of it."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pymupdf import PDF_ENCRYPT_KEEP, Document

from scanfold.content.layer.graft import add_layer
from scanfold.content.layer.saved import SavedPages
from scanfold.content.layer.strip import strip_hidden_text, strips_cleanly
from scanfold.content.layer.verify import check_whole, holds_text
from scanfold.content.pdf import MUPDF_ERRORS
from scanfold.content.pdf.opening import open_pdf
from scanfold.content.pdf.render import forget_decoded
from scanfold.content.results import Assembly, Placement
from scanfold.errors import DocumentError, is_pages_fault


@dataclass
class Assembler:
    """Writes one searchable copy."""

    source: Path
    output: Path
    saved: SavedPages
    passwords_file: Path | None
    tick: Callable[[int | None], None]

    def assemble(self, placements: Sequence[Placement]) -> Assembly:
        """Write and verify the output. A page on which that fails is left as it was."""
        with open_pdf(self.source, self.passwords_file) as trial:
            replacing = [placement for placement in placements if placement.replace_layer]
            stuck = self._failing(
                replacing, lambda placement: strips_cleanly(trial[placement.number - 1])
            )
        failed: set[int] = set()
        while True:
            left = [placement for placement in placements if placement.number not in failed]
            failing = self._write_either_way(left, stuck)
            if not failing:
                return Assembly(tuple(sorted(stuck - failed)), tuple(sorted(failed)))
            failed |= failing

    def _write_either_way(self, placements: Sequence[Placement], stuck: set[int]) -> set[int]:
        """Append if that works, so that the delivery begins with the scanner's own bytes."""
        try:
            if not self._write(placements, stuck, incremental=True):
                return set()
        except (*MUPDF_ERRORS, DocumentError):
            pass  # a sloppy file cannot be appended to
        return self._write(placements, stuck, incremental=False)

    def _write(
        self, placements: Sequence[Placement], stuck: set[int], incremental: bool
    ) -> set[int]:
        """Return the pages that raised an error or lack their words. If any do, write again."""
        shutil.copyfile(self.source, self.output)
        with open_pdf(self.output if incremental else self.source, self.passwords_file) as document:
            failing = self._failing(placements, partial(self._place, document, stuck))
            if failing:
                return failing
            # An encrypted file's key comes from its /ID, so one that has none must not gain one.
            has_no_id = document.xref_get_key(-1, "ID")[0] == "null"
            document.save(
                str(self.output),
                incremental=incremental,
                encryption=PDF_ENCRYPT_KEEP,
                deflate=True,
                no_new_id=has_no_id,
            )
        with (
            open_pdf(self.source, self.passwords_file) as before,
            open_pdf(self.output, self.passwords_file) as after,
        ):
            check_whole(before, after, before.page_count)
            return self._failing(placements, partial(self._has_its_words, after))

    def _place(self, document: Document, stuck: set[int], placement: Placement) -> bool:
        page = document[placement.number - 1]
        if placement.replace_layer and placement.number not in stuck:
            strip_hidden_text(page)
        add_layer(page, self.saved.layer(placement.number).pdf)
        if placement.turn:
            page.set_rotation((page.rotation + placement.turn) % 360)
        return True

    def _has_its_words(self, document: Document, placement: Placement) -> bool:
        return holds_text(document[placement.number - 1], self.saved.layer(placement.number).text)

    def _failing(
        self, placements: Sequence[Placement], step: Callable[[Placement], bool]
    ) -> set[int]:
        """Take a step on each page, and return those on which it fails or raises an error."""
        failing = set()
        for placement in placements:
            self.tick(placement.number)
            try:
                if not step(placement):
                    failing.add(placement.number)
            except Exception as error:
                if not is_pages_fault(error):
                    raise
                failing.add(placement.number)
            forget_decoded()
        self.tick(None)
        return failing
