"""Made-up post that looks like the real thing. It is born-digital, so nothing needs OCR."""

import pymupdf

BLUE, GREEN, RED = (0.1, 0.3, 0.55), (0.15, 0.4, 0.25), (0.6, 0.2, 0.15)
GOODS = ("Envelopes C4, white", "Copy paper A4, 80 g", "Archive boxes", "Delivery")


def invoice(sender, number, total, date="21 December 2026", colour=BLUE, more=(), sure=True):
    """An invoice with a page for each text in `more`. Unless `sure`, its sender is only guessed."""
    document = pymupdf.open()
    page = document.new_page()

    def write(left, top, text, size=10, font="helv", color=(0.1, 0.1, 0.1)):
        page.insert_text((left, top), text, fontsize=size, fontname=font, color=color)

    def amount(top, value, font="helv"):
        text = f"EUR {value:,.2f}"
        write(535 - pymupdf.get_text_length(text, font, 10), top, text, font=font)

    page.draw_rect((0, 0, 595, 14), fill=colour, width=0)
    write(60, 70, sender, 20, "hebo", colour)
    if sure:
        site = sender.lower().split()[0]
        write(60, 90, f"3 Mill Lane, Exampleton EX1 2AB   www.{site}.example", 9)
        write(60, 790, f"{sender}, registered in England. Tel: 020 7946 0958", 8)
    for row, line in enumerate(("Birch & Oak Architects", "12 High Street", "Exampleton")):
        write(60, 150 + 14 * row, line)
    write(60, 240, "Invoice", 16, "hebo")
    write(60, 266, f"Invoice number: {number}")
    write(60, 281, f"Invoice date: {date}")
    net = round(total / 1.2, 2)
    prices = [round(net * share, 2) for share in (0.4, 0.3, 0.2)]
    for row, (item, price) in enumerate(zip(GOODS, [*prices, net - sum(prices)], strict=True)):
        write(60, 340 + 24 * row, item)
        amount(340 + 24 * row, price)
        page.draw_line((60, 348 + 24 * row), (535, 348 + 24 * row), color=(0.8,) * 3, width=0.5)
    for row, (label, value) in enumerate((("Subtotal", net), ("VAT 20%", total - net))):
        write(360, 450 + 18 * row, label)
        amount(450 + 18 * row, value)
    write(360, 490, "Total", font="hebo")
    amount(490, total, "hebo")
    write(60, 550, "Please pay within 30 days. Thank you for your order.")
    for text in more:
        document.new_page().insert_textbox((60, 72, 535, 770), text)
    return document.tobytes(no_new_id=True)
