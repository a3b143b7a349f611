"""Chinese, Japanese and Korean bills, typeset as real ones are."""

from pathlib import Path

import pymupdf
import pytest
import yaml

from tests.fields.papers import SQUARE, read

LAYOUTS = yaml.safe_load(Path(__file__).with_name("layouts.yaml").read_text("utf-8"))


def typeset(layout):
    document = pymupdf.open()
    page = document.new_page(height=layout["height"])
    writer = pymupdf.TextWriter(page.rect)
    for line in layout["lines"].splitlines():
        height, *pieces = line.split("|")
        for piece in pieces:
            place, text = piece.split(" ", 1)
            edge, _, size = place.partition("/")
            size = float(size or 9.5)
            shift = SQUARE.text_length(text, size) if edge.endswith("r") else 0
            writer.append((float(edge.rstrip("r")) - shift, float(height)), text, SQUARE, size)
    writer.write_text(page)
    return document


@pytest.mark.parametrize("name", LAYOUTS)
def test_its_fields_are_read_and_no_others(name):
    layout = LAYOUTS[name]
    found = {field: it.value for field, it in read(typeset(layout)).fields if it and field != "net"}
    allowed = layout.get("right_or_open", {})
    assert allowed | found == allowed | layout["sure"]
