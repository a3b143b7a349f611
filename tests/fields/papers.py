"""Made-up documents. A line is text, with tabs between its columns, or (left edge, text) pairs."""

import datetime

import pymupdf
import zxingcpp

from scanfold.content.fields.extract import extract

TODAY = datetime.date(2025, 11, 20)
LATIN, SQUARE = pymupdf.Font("helv"), pymupdf.Font("cjk")
LETTERHEAD = ["Alder Tools Ltd", "3 Mill Lane, Exampleton", ""]
SUMS = [
    [(72, "Subtotal"), (400, "200.00")],
    [(72, "VAT 19%"), (400, "38.00")],
    [(72, "Total"), (400, "238.00")],
]


def columns(line):
    cells = line.split("\t")
    return [(72 + 480 * at / len(cells), cell) for at, cell in enumerate(cells)]


def paper(*pages):
    document = pymupdf.open()
    for lines in pages:
        page = document.new_page()
        writer = pymupdf.TextWriter(page.rect)
        for row, line in enumerate(lines):
            for left, text in columns(line) if isinstance(line, str) else line:
                font = LATIN if max(text, default=" ") < "\u2e80" else SQUARE
                writer.append((left, 60 + 16 * row), text, font, 11)
        writer.write_text(page)
    return document


def read(document, doubtful=(), senders=None, own_names=(), known=()):
    return extract(document, doubtful, senders or {}, own_names, TODAY, known)


def value(field, *lines, **settings):
    found = getattr(read(paper(lines), **settings).fields, field)
    return found and found.value


def values(*lines, **settings):
    return {name: found.value for name, found in read(paper(lines), **settings).fields if found}


def with_code(document, content, box=(380, 500, 510, 630), drawn=False):
    code = zxingcpp.create_barcode(content, zxingcpp.BarcodeFormat.QRCode)
    modules = memoryview(code.to_image())
    side = modules.shape[0]
    if not drawn:
        pixmap = pymupdf.Pixmap(pymupdf.csGRAY, side, side, modules.tobytes(), False)
        document[0].insert_image(box, pixmap=pixmap)
        return document
    shape, step = document[0].new_shape(), (box[2] - box[0]) / side
    for at, shade in enumerate(modules.tobytes()):
        if not shade:
            x, y = box[0] + at % side * step, box[1] + at // side * step
            shape.draw_rect((x, y, x + step, y + step))
            shape.finish(fill=0, color=None, width=0)
    shape.commit()
    return document
