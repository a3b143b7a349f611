import sys

import pikepdf
import pytest

from scanfold.content.layer import pdfa
from tests.support.making import merged, opened, scan, signed, text_pdf
from tests.support.program import config_file, scanfold
from tests.support.seeing import mupdf_text, recall
from tests.support.texts import ENGLISH, JAPANESE

PLUGIN = """
from ocrmypdf import BoundingBox, OcrElement, hookimpl
from ocrmypdf.builtin_plugins.null_ocr import NullOcrEngine
from PIL import Image

class Measuring(NullOcrEngine):
    @staticmethod
    def generate_ocr(input_file, options, page_number=0):
        with Image.open(input_file) as image:
            box = BoundingBox(100, 100, 500, 140)
            word = OcrElement(ocr_class="ocrx_word", bbox=box, text=f"width{image.width}")
            line = OcrElement(ocr_class="ocr_line", bbox=box, children=[word])
            whole = BoundingBox(0, 0, *image.size)
            page = OcrElement(ocr_class="ocr_page", bbox=whole, dpi=200, children=[line])
        return page, word.text

@hookimpl
def get_ocr_engine(options):
    return Measuring()
"""


@pytest.mark.programs("tesseract")
@pytest.mark.languages("eng")
def test_ocrmypdfs_stock_engine_fits_the_slot(make_office):
    stderr = sys.stderr
    delivery = make_office(ocr={"engine": "tesseract"}).process(scan())
    assert delivery.data.startswith(scan())
    assert recall(ENGLISH, mupdf_text(delivery.path)) > 0.95
    assert tuple(opened(delivery.data)[0].search_for("Thank")[0].tl) == pytest.approx(
        (30, 45), abs=10
    )
    assert delivery.report["pages"][0]["ocr"]["confidence"] is None
    assert sys.stderr is stderr


def test_an_engine_from_a_plugin_gets_our_raster(make_office, tmp_path):
    (tmp_path / "measuring.py").write_text(PLUGIN)
    delivery = make_office(ocr={"plugins": [str(tmp_path / "measuring.py")]}).process(scan())
    assert mupdf_text(delivery.path).strip() == "width1167"


def test_a_plugin_that_is_missing_stops_the_start(tmp_path):
    done = scanfold(
        "run",
        tmp_path,
        "--once",
        "--config",
        config_file(tmp_path, ocr={"plugins": ["no_such_plugin"]}),
    )
    assert done.returncode == 2
    assert "no_such_plugin" in done.stderr


@pytest.fixture
def archive(make_office):
    return make_office(output={"pdfa": True})


def test_pdfa_keeps_the_text_and_the_original(archive):
    delivery = archive.process(source := scan(ENGLISH, JAPANESE))
    assert pikepdf.open(delivery.path).open_metadata().pdfa_status == "2B"
    assert (delivery.report["status"], delivery.report["output"]["pdfa"]) == ("ok", True)
    assert recall(ENGLISH + JAPANESE, mupdf_text(delivery.path)) > 0.9
    assert archive.contents("originals") == {"scan.pdf": source}
    assert archive.process(delivery.data, "again.pdf").data == delivery.data


def test_hints_to_viewers_do_not_stop_the_conversion(archive):
    document = opened(scan("A letter"))
    document.xref_set_key(document.pdf_catalog(), "OpenAction", f"[{document[0].xref} 0 R /Fit]")
    assert archive.process(document.tobytes()).report["output"]["pdfa"]


def test_a_file_that_will_not_convert_is_delivered_plain_with_review(archive, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no Ghostscript
    delivery = archive.process(source := merged(text_pdf("In a font that is not embedded"), scan()))
    assert (delivery.concerns, delivery.report["output"]["pdfa"]) == (
        [("pdfa_failed", None)],
        False,
    )
    assert delivery.data.startswith(source)
    assert recall(ENGLISH, mupdf_text(delivery.path)) > 0.95


def test_a_conversion_that_harms_the_text_is_not_delivered(archive, monkeypatch):
    def convert_without_the_text(source, *arguments, call=pdfa.call, **options):
        source.write_bytes(scan())
        call(source, *arguments, **options)

    monkeypatch.setattr(pdfa, "call", convert_without_the_text)
    delivery = archive.process(scan())
    assert "harmed the text of page 1" in delivery.report["review"][0]["message"]
    assert recall(ENGLISH, mupdf_text(delivery.path)) > 0.95


def test_signed_and_born_digital_files_are_not_converted(archive):
    assert archive.process(source := signed(scan())).data.startswith(source)
    assert archive.process(source := text_pdf(ENGLISH), "b.pdf").data == source
