"""Made-up documents. A line is text, or a row of (left edge, text) pairs."""

import datetime

import pymupdf
import zxingcpp

from scanfold.content.fields.extract import fields_of

TODAY = datetime.date(2025, 11, 20)
LETTERHEAD = ["Alder Tools Ltd", "3 Mill Lane, Exampleton", ""]
SUMS = [
    [(72, "Subtotal"), (400, "200.00")],
    [(72, "VAT 19%"), (400, "38.00")],
    [(72, "Total"), (400, "238.00")],
]


def paper(*pages):
    document = pymupdf.open()
    for lines in pages:
        page = document.new_page()
        writer = pymupdf.TextWriter(page.rect)
        for row, line in enumerate(lines):
            for left, text in [(72, line)] if isinstance(line, str) else line:
                font = pymupdf.Font("helv" if max(text, default=" ") < "\u2e80" else "cjk")
                writer.append((left, 60 + 16 * row), text, font, 11)
        writer.write_text(page)
    return document


def read(document, doubtful=(), senders=None, own_names=()):
    return fields_of(document, doubtful, senders or {}, own_names, TODAY)


def value(field, *lines, **settings):
    found = getattr(read(paper(lines), **settings)[0], field)
    return found and found.value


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
