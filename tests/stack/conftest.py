"""Most tests here use the very same separator sheet, which need not be searched for notes again."""

import hashlib

import pytest

from scanfold.content.separators import own_sheet

HAS_WRITING = {}  # by a raster's digest


@pytest.fixture(autouse=True)
def _judge_each_sheet_once(monkeypatch):
    judge = own_sheet.has_writing

    def has_writing(image, dpi, placement):
        key = hashlib.sha256(image.tobytes()).digest()
        if key not in HAS_WRITING:
            HAS_WRITING[key] = judge(image, dpi, placement)
        return HAS_WRITING[key]

    monkeypatch.setattr(own_sheet, "has_writing", has_writing)
