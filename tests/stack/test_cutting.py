"""A part holds all of its own pages, and nothing of the others."""

import io
import zlib

import pikepdf
import pymupdf
import pytest
from pikepdf import Array, Dictionary, Name

from scanfold.content.parts import source as source_module
from scanfold.content.parts.cut import cut
from scanfold.report import Origin
from tests.stack.paper import accounted, all_pages, deliveries, documents, stack
from tests.support.making import (
    encoded,
    encrypted,
    opened,
    photograph,
    picture_of,
    signed,
    text_pdf,
    typeset,
)
from tests.support.office import SETTLE
from tests.support.seeing import holds_word

THREE = text_pdf("Anna", "Arthur", "Secret")


@pytest.fixture
def part_of(tmp_path):
    def part_of(sources, *pages):
        """Cut out pages, given as (source, page) if there are two sources."""
        sources = sources if isinstance(sources, list) else [sources]
        paths = [tmp_path / f"{index}.pdf" for index in range(len(sources))]
        for path, data in zip(paths, sources, strict=True):
            path.write_bytes(data)
        pairs = (page if isinstance(page, tuple) else (0, page) for page in pages)
        origins = [Origin(source=source, page=page) for source, page in pairs]
        cut(paths, origins, tmp_path / "part.pdf", False, None, lambda: None)
        return (tmp_path / "part.pdf").read_bytes()

    return part_of


def edited(data, edit):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        edit(pdf)
        pdf.save(buffer := io.BytesIO())
    return buffer.getvalue()


def share_resources(pdf):
    """Each page paints a form with its name, and all of them list all the forms."""
    forms = {f"/X{index}": page.as_form_xobject() for index, page in enumerate(pdf.pages)}
    for form in forms.values():
        form.write(form.read_bytes())
    shared = pdf.make_indirect(Dictionary(XObject=Dictionary(forms)))
    for name, page in zip(forms, pdf.pages, strict=True):
        page.Resources, page.Contents = shared, pdf.make_stream(f"{name} Do".encode())
    return shared


def inherit_them(pdf):
    pdf.Root.Pages.Resources = share_resources(pdf)
    for page in pdf.pages:
        del page.obj.Resources


def share_them_with_forms(pdf):
    shared = share_resources(pdf)
    shared.Font = shared.XObject.X0.Resources.Font
    for _, form in shared.XObject.items():
        form.Resources = shared


def share_them_with_the_fields(pdf):
    pdf.Root.AcroForm = Dictionary(Fields=[], DR=share_resources(pdf))


def share_them_with_a_drawn_font(pdf):
    shared = share_resources(pdf)
    font = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type3,
        FontBBox=[0, 0, 1, 1],
        FontMatrix=[1, 0, 0, 1, 0, 0],
        CharProcs=Dictionary(a=pdf.make_stream(b"1 0 d0 0 0 1 1 re f")),
        Encoding=Dictionary(Differences=[97, Name.a]),
        FirstChar=97,
        LastChar=97,
        Widths=[1],
        Resources=shared,
    )
    shared.Font = Dictionary(T3=pdf.make_indirect(font))
    pdf.pages[0].Contents.write(b"/X0 Do BT /T3 9 Tf 50 50 Td (a) Tj ET")


def add_widget(pdf, page, **entries):
    widget = Dictionary(Type=Name.Annot, Subtype=Name.Widget, Rect=[9, 9, 90, 30], **entries)
    pdf.pages[page].Annots = [pdf.make_indirect(widget)]
    widgets = [widget for each in pdf.pages for widget in each.get("/Annots", [])]
    pdf.Root.AcroForm = Dictionary(Fields=[widget.get("/Parent", widget) for widget in widgets])
    return pdf.pages[page].Annots[0]


def share_them_with_one_field(pdf):
    add_widget(pdf, 0, FT=Name.Tx, T="name", DR=share_resources(pdf))


def share_them_with_an_icon(pdf):
    icon = pdf.make_stream(
        b"", Subtype=Name.Form, BBox=[0, 0, 9, 9], Resources=share_resources(pdf)
    )
    add_widget(pdf, 0, FT=Name.Btn, Ff=65536, T="go", MK=Dictionary(I=icon))


def use_a_name_for_two_kinds(pdf):
    share_resources(pdf).ExtGState = Dictionary(X2=Dictionary(LW=1))
    pdf.pages[0].Contents.write(b"/X2 gs /X0 Do")


@pytest.mark.parametrize(
    "share",
    [
        share_resources,
        inherit_them,
        share_them_with_forms,
        share_them_with_the_fields,
        share_them_with_a_drawn_font,
        share_them_with_one_field,
        share_them_with_an_icon,
        use_a_name_for_two_kinds,
    ],
)
def test_shared_resources_bring_no_other_page_along(part_of, share):
    source = edited(THREE, share)
    part = part_of(source, 1)
    assert holds_word(source, "Secret")
    assert "Anna" in opened(part)[0].get_text()
    assert not holds_word(part, "Secret")


def reset_another_pages_field(pdf):
    field = pdf.make_indirect(Dictionary(FT=Name.Tx, T="salary", V="Secret"))
    field.Kids = [add_widget(pdf, 1, Parent=field)]
    reset = Dictionary(S=Name.ResetForm, Fields=[field])
    add_widget(pdf, 0, FT=Name.Btn, Ff=65536, T="reset", A=reset)


def jump_to_a_tag(pdf):
    tags = pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot))
    tags.K = [pdf.make_indirect(Dictionary(S=Name.P, P=tags, Alt=alt)) for alt in ("A", "Secret")]
    jump = Dictionary(S=Name.GoTo, D=[pdf.pages[0].obj, Name.Fit], SD=[tags.K[0], Name.Fit])
    add_widget(pdf, 0, FT=Name.Btn, Ff=65536, T="top", A=jump)


def list_another_pages_palette(pdf):
    palette = [Name.Indexed, Name.DeviceRGB, 1, pdf.make_stream(b"Secret")]
    share_resources(pdf).ColorSpace = Dictionary(C1=palette)


def refer_to_the_stacks_metadata(pdf):
    pdf.pages[0].Metadata = pdf.Root.Metadata = pdf.make_stream(b"<x>Secret</x>")


def keep_an_editors_data(pdf):
    private = Dictionary(Editor=Dictionary(Private=pdf.make_stream(b"Anna and Secret")))
    share_resources(pdf).XObject.X0.PieceInfo = private


@pytest.mark.parametrize(
    "edit",
    [
        reset_another_pages_field,
        jump_to_a_tag,
        list_another_pages_palette,
        refer_to_the_stacks_metadata,
        keep_an_editors_data,
    ],
)
def test_no_side_way_brings_anything_along(part_of, edit):
    source = edited(text_pdf("Anna", "Ben"), edit)
    assert holds_word(source, "Secret")
    assert not holds_word(part_of(source, 1), "Secret")


def test_a_part_has_its_own_layers_as_they_were(part_of):
    document = opened(text_pdf("Anna", "Ben"))
    for page, name in zip(document, ("Draft", "Secret"), strict=True):
        page.insert_text((99, 300), "hidden", oc=document.add_ocg(name, on=False))
    part = part_of(document.tobytes(), 1)
    assert [(layer["name"], layer["on"]) for layer in opened(part).get_ocgs().values()] == [
        ("Draft", False)
    ]
    assert not holds_word(part, "Secret")


def test_a_palette_of_an_inline_picture_stays(part_of):
    def paint(pdf):
        palette = [Name.Indexed, Name.DeviceRGB, 0, pikepdf.String(b"\xff\x00\x00")]
        pdf.pages[0].Resources = Dictionary(ColorSpace=Dictionary(Red=palette))
        picture = b"600 0 0 850 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /Red ID \x00 EI"
        pdf.pages[0].Contents = pdf.make_stream(picture)

    assert opened(part_of(edited(THREE, paint), 1))[0].get_pixmap().pixel(9, 9) == (255, 0, 0)


def test_two_halves_of_one_picture_are_not_parted(make_office):
    def halve(pdf):
        left, right = pdf.pages
        right.Contents, right.Resources = (
            pdf.make_stream(left.Contents[0].read_bytes()),
            left.Resources,
        )
        left.CropBox, right.CropBox = [0, 0, 90, 842], [90, 0, 595, 842]

    office = make_office(pages={"split_every": 1})
    source = edited(text_pdf("Anna and Secret", ""), halve)
    assert office.process(source).concerns == [("not_split", None)]


def test_what_tells_of_the_whole_stack_stays_behind(part_of):
    document = opened(THREE)
    document.set_metadata({"title": "Secret"})
    document.set_xml_metadata("<x>Secret</x>")
    document.embfile_add("note.txt", b"Secret")
    assert not holds_word(part_of(document.tobytes(), 1, 2), "Secret")


@pytest.mark.parametrize("lock", [bytes, encrypted], ids=["plain", "encrypted"])
@pytest.mark.parametrize("kind", ["JPEG", "Flate"])
def test_pictures_are_copied_as_they_are_stored(part_of, kind, lock):
    picture, document = photograph((120, 90)), opened(THREE)
    xref = document[0].insert_image((72, 200, 300, 400), stream=encoded(picture))
    if kind == "Flate":
        document.update_stream(xref, zlib.compress(picture.tobytes(), 1), compress=False)
        document.xref_set_key(xref, "Filter", "/FlateDecode")
    part = opened(part_of(lock(document.tobytes()), 1))
    assert part.xref_stream_raw(part[0].get_images()[0][0]) == document.xref_stream_raw(xref)


def linked(data):
    document = opened(data)
    box = pymupdf.Rect(72, 72, 150, 90)
    for target in (1, 2):
        document[0].insert_link({"kind": pymupdf.LINK_GOTO, "from": box, "page": target})
    document[0].insert_link({"kind": pymupdf.LINK_URI, "from": box, "uri": "mailto:a@example.org"})
    return document.tobytes()


def targets(page):
    return [link.get("uri") or link["page"] for link in page.get_links()]


def test_links_stay_unless_they_lead_to_another_part(part_of):
    part = part_of(linked(THREE), 1, 2)
    assert targets(opened(part)[0]) == [1, "mailto:a@example.org"]
    assert not holds_word(part, "Secret")


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_links_between_backs_stay(part_of, order):
    part = part_of([THREE, linked(THREE)], (0, 1), (1, order[0]), (0, 2), (1, order[1]))
    first, second = (1 + 2 * order.index(number) for number in (1, 2))
    assert targets(opened(part)[first]) == [second, "mailto:a@example.org"]
    assert not holds_word(part, "Secret")


def test_a_link_by_name_stays(part_of):
    def link(pdf):
        names = pikepdf.NameTree.new(pdf)
        names["next"], names["Secret"] = (Array([pdf.pages[n].obj, Name.Fit]) for n in (1, 2))
        pdf.Root.Names = Dictionary(Dests=names.obj)
        pdf.pages[0].Annots = [Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], Dest="next")]

    part = part_of(edited(THREE, link), 1, 2)
    assert [int(page) for page in targets(opened(part)[0])] in ([1], [2])
    assert not holds_word(part, "Secret")


def test_a_link_by_number_a_further_action_and_a_button_by_name_stay(part_of):
    def link(pdf):
        pdf.Root.Dests = Dictionary(last=[pdf.pages[2].obj, Name.Fit])
        mail = Dictionary(S=Name.URI, URI="mailto:a@example.org")
        jump = Dictionary(S=Name.GoTo, D=Name.last, Next=mail)
        add_widget(pdf, 1, FT=Name.Btn, Ff=65536, T="go", A=jump)
        by_number = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], Dest=[2, Name.Fit])
        pdf.pages[1].Annots.append(by_number)

    with pikepdf.open(io.BytesIO(part_of(edited(THREE, link), 2, 3))) as part:
        button, by_number = part.pages[0].Annots
        assert button.A.D[0].objgen == by_number.Dest[0].objgen == part.pages[1].obj.objgen
        assert button.A.Next.URI == "mailto:a@example.org"


def test_bookmarks_go_with_their_pages(part_of):
    document = opened(THREE)
    document.set_toc([[1, "Secret", 3], [2, "First", 1], [3, "Second", 2]])
    part = part_of(document.tobytes(), 1, 2)
    assert opened(part).get_toc() == [[1, "First", 1], [2, "Second", 2]]
    assert not holds_word(part, "Secret")


def test_notes_and_fields_go_with_their_pages(part_of):
    document = opened(THREE)
    for number, word in ((0, "Own"), (2, "Secret")):
        document[number].add_text_annot((300, 300), word)
        widget = pymupdf.Widget()
        widget.field_type, widget.rect = pymupdf.PDF_WIDGET_TYPE_TEXT, pymupdf.Rect(9, 9, 99, 30)
        widget.field_name = widget.field_value = word
        document[number].add_widget(widget)
    part = part_of(document.tobytes(), 1)
    page = opened(part)[0]
    assert [note.info["content"] for note in page.annots()] == ["Own"]
    assert [widget.field_value for widget in page.widgets()] == ["Own"]
    with pikepdf.open(io.BytesIO(part)) as pdf:
        assert [field.objgen for field in pdf.Root.AcroForm.Fields] == [
            pdf.pages[0].Annots[-1].Parent.objgen
        ]
    assert not holds_word(part, "Secret")


def test_a_button_that_leads_to_another_part_stays_on_its_page(part_of):
    def add_button(pdf):
        look = pdf.make_stream(b"0 0 90 90 re f", Subtype=Name.Form, BBox=[0, 0, 90, 90])
        jump = Dictionary(S=Name.GoTo, D=[pdf.pages[2].obj, Name.Fit])
        button = Dictionary(Subtype=Name.Widget, FT=Name.Btn, Ff=65536, T="Next", A=jump)
        button.Rect, button.AP = [0, 0, 90, 90], Dictionary(N=look)
        pdf.pages[0].Annots = [pdf.make_indirect(button)]
        pdf.Root.AcroForm = Dictionary(Fields=list(pdf.pages[0].Annots))

    part = part_of(edited(THREE, add_button), 1)
    assert len(opened(part)[0].annot_xrefs()) == 1
    assert not holds_word(part, "Secret")


def with_junk(path, key, value):
    def edit(pdf):
        (pdf.Root if path == "root" else pdf.pages[0].obj)[key] = value

    return edited(THREE, edit)


def with_a_latin_1_name(pdf):
    forms = share_resources(pdf).XObject
    forms[pikepdf.Object.parse(b"/Gr#f6#dfe")] = forms.X0
    pdf.pages[0].Contents.write(b"/Gr#f6#dfe Do")


def with_a_stamp_that_draws_on_its_page(pdf):
    box = [0, 0, 90, 90]
    share_resources(pdf).XObject.S = pdf.make_stream(b"0 0 90 90 re f", Subtype=Name.Form, BBox=box)
    look = Dictionary(N=pdf.make_stream(b"/S Do", Subtype=Name.Form, BBox=box))
    pdf.pages[0].Annots = [pdf.make_indirect(Dictionary(Subtype=Name.Stamp, Rect=box, AP=look))]


def with_a_mask_that_draws_on_its_page(pdf):
    shared, box = share_resources(pdf), [0, 0, 600, 850]
    shared.XObject.S = pdf.make_stream(b"0 0 600 850 re f", Subtype=Name.Form, BBox=box)
    mask = pdf.make_stream(b"/S Do", Subtype=Name.Form, BBox=box, Resources=Dictionary())
    mask.Group = Dictionary(S=Name.Transparency)
    shared.ExtGState = Dictionary(G=Dictionary(SMask=Dictionary(S=Name.Alpha, G=mask)))
    pdf.pages[0].Contents.write(b"/G gs /X0 Do")


def with_one_stream_on_two_sizes_of_paper(pdf):
    forms = share_resources(pdf).XObject
    for index, page in enumerate(pdf.pages):
        page.Resources = Dictionary(XObject=Dictionary(X0=forms[f"/X{index}"]))
        page.Contents = pdf.pages[0].Contents
    pdf.pages[1].CropBox, pdf.pages[2].MediaBox = 7, [0, 0, 612, 792]


SLOPPY = {
    "a mask with no resources": lambda: edited(THREE, with_a_mask_that_draws_on_its_page),
    "one stream for all": lambda: edited(THREE, with_one_stream_on_two_sizes_of_paper),
    "junk in a stream": lambda: edited(THREE, lambda pdf: pdf.pages[0].contents_add(b" \xff\xfe ")),
    "a wrong index": lambda: THREE.replace(b"startxref\n", b"startxref\n1"),
    "junk among annotations": lambda: with_junk("page", "/Annots", [None, 7]),
    "junk for annotations": lambda: with_junk("page", "/Annots", 7),
    "junk for bookmarks": lambda: with_junk("root", "/Outlines", 7),
    "junk for a form": lambda: with_junk("root", "/AcroForm", []),
    "a stamp with no resources": lambda: edited(THREE, with_a_stamp_that_draws_on_its_page),
    "a name in Latin-1": lambda: edited(THREE, with_a_latin_1_name),
}


@pytest.mark.parametrize("name", SLOPPY)
def test_a_sloppy_file_is_cut_all_the_same(part_of, name):
    part = part_of(SLOPPY[name](), 1)
    assert [page.get_text() for page in opened(part)] == ["Anna\n"]
    assert not holds_word(part, "Secret")


@pytest.mark.parametrize("user", ["sesame", ""], ids=["with a password", "only its owner's"])
def test_the_parts_of_an_encrypted_stack_stay_encrypted(make_office, tmp_path, user):
    (tmp_path / "passwords").write_text("sesame\n")
    office = make_office(passwords_file=tmp_path / "passwords", pages={"split_every": 2})
    office.process(encrypted(THREE, user))
    texts = []
    for delivery in deliveries(office):
        with pikepdf.open(delivery.path, password=user) as pdf:
            assert (pdf.is_encrypted, pdf.allow.extract) == (True, False)
        part = opened(delivery.data)
        assert bool(part.needs_pass) == bool(user)
        assert part.authenticate("owner secret")
        texts.append([page.get_text().strip() for page in part])
    assert sorted(texts) == [["Anna", "Arthur"], ["Secret"]]


@pytest.mark.parametrize("revision", [3, 4])
def test_an_old_cipher_with_an_accent_in_its_password_is_kept(make_office, tmp_path, revision):
    (tmp_path / "passwords").write_text("sésame\n")
    office = make_office(passwords_file=tmp_path / "passwords", pages={"split_every": 2})
    lock = pikepdf.Encryption("owner", "sésame", revision, aes=False, metadata=False)
    with pikepdf.open(io.BytesIO(THREE)) as pdf:
        pdf.save(source := io.BytesIO(), encryption=lock)
    office.process(source.getvalue())
    parts = [pikepdf.open(delivery.path, password="owner") for delivery in deliveries(office)]
    assert [part.encryption.R for part in parts] == [revision] * 2


def test_a_stack_is_opened_once_for_all_of_its_parts(tmp_path, monkeypatch):
    def add_everything(pdf):
        share_them_with_forms(pdf)
        for index, word in enumerate(words):
            add_widget(pdf, index, FT=Name.Tx, T=word, V=word)
        with pdf.open_outline() as outline:
            outline.root.extend(pikepdf.OutlineItem(word, n) for n, word in enumerate(words))

    words, path, opened_paths = ("Anna", "Arthur", "Secret"), tmp_path / "stack.pdf", []
    path.write_bytes(edited(linked(THREE), add_everything))
    open_pdf = source_module.open_pdf
    monkeypatch.setattr(
        source_module, "open_pdf", lambda *how: opened_paths.append(how[0]) or open_pdf(*how)
    )
    for number in (3, 1, 2, 3):
        cut([path], [Origin(source=0, page=number)], tmp_path / "a.pdf", False, None, lambda: None)
        part, own = (tmp_path / "a.pdf").read_bytes(), words[number - 1]
        assert [word for word in words if holds_word(part, word)] == [own]
        assert opened(part).get_toc() == [[1, own, 1]]
        assert [widget.field_value for widget in opened(part)[0].widgets()] == [own]
    assert opened_paths == [path]


def test_a_source_that_was_replaced_is_opened_anew(part_of):
    assert holds_word(part_of(THREE, 3), "Secret")
    assert not holds_word(part_of(text_pdf("Anna", "Arthur", "Public"), 3), "Secret")


def test_cutting_an_only_part_does_not_change_the_parts_that_follow(tmp_path):
    (tmp_path / "stack.pdf").write_bytes(THREE)
    for number, is_only_part in ((1, False), (2, True), (3, False)):
        pages, part = [Origin(source=0, page=number)], tmp_path / "part.pdf"
        cut([tmp_path / "stack.pdf"], pages, part, is_only_part, None, lambda: None)
        assert opened(part.read_bytes())[0].get_text() == opened(THREE)[number - 1].get_text()


def test_a_signed_stack_is_left_whole_with_a_note(office):
    source = signed(stack("Anna | Ben"))
    delivery = office.process(source)
    assert delivery.data == source
    assert any("signed" in note and "left whole" in note for note in delivery.report["notes"])


def test_a_stack_that_cannot_be_cut_is_left_whole_for_review(office, monkeypatch):
    monkeypatch.setattr(
        "scanfold.content.parts.cut.links.drop_links_out",
        lambda page, _: page.__delitem__("/Contents"),
    )
    assert office.process(stack("Anna | Ben")).concerns == [("not_split", None)]
    assert documents(office) == ["Anna | Ben"]


def test_a_tiff_of_several_pages_is_split(make_office):
    office = make_office(pages={"split_every": 1})
    first, second = (picture_of(typeset(f"<p>A letter to {name}</p>")) for name in ("Anna", "Ben"))
    source = encoded(first, "TIFF", save_all=True, append_images=[second], compression="tiff_lzw")
    office.drop("scan.tif", source)
    office.wait(SETTLE)
    assert documents(office) == ["A letter to Anna", "A letter to Ben"]
    assert accounted(office) == all_pages(2)
    assert office.contents("originals") == {"scan.tif": source}
