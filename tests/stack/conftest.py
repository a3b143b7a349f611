"""Most tests here use the very same separator sheet, which need not be searched for notes again."""

import hashlib

import pytest

from scanfold.content.separators import own_sheet

HAS_CONTENT = {}  # by a raster's digest


@pytest.fixture(autouse=True)
def _judge_each_sheet_once(monkeypatch):
    judge = own_sheet.has_content

    def has_content(image, dpi, placement):
        key = hashlib.sha256(image.tobytes()).digest()
        if key not in HAS_CONTENT:
            HAS_CONTENT[key] = judge(image, dpi, placement)
        return HAS_CONTENT[key]

    monkeypatch.setattr(own_sheet, "has_content", has_content)
