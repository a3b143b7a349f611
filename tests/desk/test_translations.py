"""Every text of the desk and of to-check/ has its translations."""

import re
from pathlib import Path
from typing import get_args

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import scanfold
from scanfold.content.review import advice
from scanfold.types import Language

PACKAGE = Path(scanfold.__file__).parent
PLACEHOLDER = re.compile(r"%\(\w+\)s|\{\w+\}|%")


def english_texts():
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    keywords = {"_": None, "marked": None, "ngettext": (1, 2)}
    texts = [
        found[2]
        for folder in ("desk", "content/review")
        for found in extract_from_dir(PACKAGE / folder, methods, keywords=keywords)
    ]
    for table in (advice.FOR_ERRORS, advice.FOR_CONCERNS, advice.FOR_LEFT):
        texts += [text for pair in table.values() for text in pair]
    return list(dict.fromkeys([*texts, *advice.UNEXPLAINED]))


@pytest.fixture(scope="module")
def texts():
    return set(english_texts())


@pytest.mark.parametrize("language", sorted(set(get_args(Language)) - {"en"}))
def test_each_text_is_translated_with_its_placeholders(language, texts):
    with (PACKAGE / f"translations/{language}.po").open("rb") as file:
        messages = [message for message in read_po(file) if message.id]
    assert {message.id for message in messages} == texts
    for message in messages:
        english = message.id[0] if message.pluralizable else message.id
        for translated in message.string if message.pluralizable else [message.string]:
            assert translated
            assert set(PLACEHOLDER.findall(translated)) == set(PLACEHOLDER.findall(english))


def test_a_page_in_to_check_speaks_the_offices_language(make_office):
    office = make_office(language="ko")
    office.process(b"junk" * 50, "junk.pdf")
    office.follow("to_check")
    page = (office.root / "to-check/junk.html").read_text()
    assert '<html lang="ko">' in page
    assert "PDF도 이미지도 아닙니다" in page
