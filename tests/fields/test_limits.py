import subprocess
import sys

import pymupdf
from hypothesis import given, settings
from hypothesis import strategies as st

from scanfold.field_values import Extraction, Fields
from tests.fields.papers import SUMS, paper, read

PIECES = (
    "Total|Invoice|No.|Date|From|To|Dr.|Ltd|GmbH|合計|御中|名称|상호|函|(株)|令和|年|月|日|十|元|二|March|"
    "0|1|12|31|2024|9999999999|.|,|:|/|-|#|(| |    |€|²|ǅ|ß"
)
LINES = st.lists(st.sampled_from(PIECES.split("|")), max_size=9).map("".join)


@settings(max_examples=60, deadline=None)
@given(st.lists(LINES, max_size=12))
def test_no_text_raises(lines):
    read(paper(lines), senders={"A": ["March"]}, own_names=["31"]).fields.model_dump_json()


def test_an_empty_page_has_no_fields():
    assert read(paper([])) == Extraction()


def test_only_the_ends_of_a_long_file_are_read():
    fields = read(paper([], [], ["Invoice no: 4711"], [], SUMS)).fields
    assert (fields.number, fields.total.page) == (None, 5)


def test_a_page_with_too_much_text_is_passed_over():
    document = pymupdf.open()
    document.new_page().insert_text((9, 9), ["Total 1.00 " * 20] * 150, fontsize=1)
    assert read(document).fields == Fields()


def test_the_import_is_light():
    code = "import sys, scanfold.content.fields.extract; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"cv2", "onnxruntime", "zxingcpp", "lxml"} & set(done.stdout.split())
