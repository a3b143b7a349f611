"""The parts of a PDF/A stack are PDF/A, and claim no more than is true."""

import io

import img2pdf
import pikepdf
import pikepdf.pdfa
import pytest
from pikepdf import Dictionary, Name

from scanfold.content.parts.cut import cut
from scanfold.report import Origin
from tests.stack.paper import deliveries
from tests.support.making import encoded, picture_of, typeset
from tests.support.office import SETTLE
from tests.support.seeing import holds_word

SCANS = img2pdf.convert(
    [encoded(picture_of(typeset(f"<p>A letter to {name}</p>"))) for name in ("Anna", "Ben")]
)


def archived(flavour, claim=None, edit=lambda pdf: None):
    """Return two scans as PDF/A of a flavour that pikepdf writes, perhaps with another claim."""
    with pikepdf.open(io.BytesIO(SCANS)) as pdf:
        pdf.docinfo.Title = "Secret"
        pikepdf.pdfa.save(pdf, valid := io.BytesIO(), flavour)
    with pikepdf.open(valid) as pdf:
        if claim:
            with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as metadata:
                metadata["pdfaid:part"], metadata["pdfaid:conformance"] = claim
        edit(pdf)
        pdf.save(stack := io.BytesIO(), fix_metadata_version=False)
    return stack.getvalue()


def first_pages(tmp_path, *sources, is_only_part=False):
    paths = [tmp_path / f"{index}.pdf" for index in range(len(sources))]
    for path, data in zip(paths, sources, strict=True):
        path.write_bytes(data)
    origins = [Origin(source=index, page=1) for index in range(len(sources))]
    cut(paths, origins, tmp_path / "part.pdf", is_only_part, None, lambda: None)
    return tmp_path / "part.pdf"


def claim_in(path):
    with pikepdf.open(path) as pdf:
        metadata = pdf.open_metadata()
        return metadata.get("pdfaid:part", "") + metadata.get("pdfaid:conformance", "")


@pytest.mark.parametrize("is_only_part", [False, True])
@pytest.mark.parametrize("flavour", ["1b", "2b", "3b"])
def test_a_part_is_valid_pdfa(tmp_path, flavour, is_only_part):
    part = first_pages(tmp_path, archived(flavour), is_only_part=is_only_part)
    assert pikepdf.pdfa.validate_written(part, flavour).passed
    assert holds_word(part.read_bytes(), "Secret") == is_only_part


@pytest.mark.parametrize(
    ("claim", "expected"), [("1A", "1B"), ("2A", "2U"), ("3U", "3U"), ("4F", "4"), ("4E", "4E")]
)
def test_a_part_claims_no_tags_and_no_attachments(tmp_path, claim, expected):
    stack = archived("2b", claim)
    assert claim_in(first_pages(tmp_path, stack)) == expected
    assert claim_in(first_pages(tmp_path, stack, is_only_part=True)) == claim


@pytest.mark.parametrize("is_only_part", [False, True])
def test_collated_halves_claim_only_what_both_do(tmp_path, is_only_part):
    def claim_with(backs):
        fronts = archived("2b", "2U")
        return claim_in(first_pages(tmp_path, fronts, backs, is_only_part=is_only_part))

    def change_colours(pdf):
        pdf.Root.OutputIntents[0].DestOutputProfile.write(b"another profile")

    assert claim_with(archived("2b")) == "2B"
    assert claim_with(archived("3b")) == ""
    assert claim_with(archived("2b", edit=change_colours)) == ""
    assert claim_with(SCANS) == ""


def test_layers_and_pinned_files_are_listed_as_pdfa_requires(tmp_path):
    def add(pdf):
        layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Scan"))
        pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(Name="All"))
        file = pikepdf.AttachedFileSpec(pdf, b"12", filename="sum.txt").obj
        pin = Dictionary(Subtype=Name.FileAttachment, Rect=[0, 0, 9, 9], FS=file)
        pdf.pages[0].Annots, pdf.Root.AF = [pdf.make_indirect(pin)], [file]

    with pikepdf.open(first_pages(tmp_path, archived("3b", edit=add))) as part:
        assert "/Name" in part.Root.OCProperties.D
        assert "/AS" not in part.Root.OCProperties.D
        assert part.pages[0].Annots[0].AF[0].F == "sum.txt"


@pytest.mark.parametrize("flavour", ["1b", "2b"])
def test_parts_are_still_pdfa_with_their_text_layer(make_office, flavour):
    office = make_office(pages={"split_every": 1})
    office.drop("scan.pdf", archived(flavour))
    office.wait(SETTLE)
    first, second = deliveries(office)
    for part in (first, second):
        assert holds_word(part.data, "letter")
        assert pikepdf.pdfa.validate_written(part.path, flavour).passed
