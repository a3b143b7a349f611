"""The benchmark's own pages: made-up text, typeset, then worn as by a scanner or a fax."""

import random
import re
from dataclasses import dataclass

from PIL import Image, ImageOps

from tests.support import texts
from tests.support.making import A4, black_and_white, picture_of, scan_of, typeset, worn

FONTS = ("serif", "sans-serif", "monospace")


@dataclass(frozen=True)
class Sample:
    group: str
    language: str  # what plain OCRmyPDF is told; scanfold is told nothing
    pdf: bytes
    truth: str


def prose(text, paragraphs, chance):
    """Shuffle the sentences, and put an amount in each paragraph."""
    sentences = re.findall(r"[^.。]+[.。]\s*", text + " ")
    return [
        f"{''.join(chance.sample(sentences, 3)).strip()} "
        f"{chance.randrange(10, 9999)}.{chance.randrange(100):02}"
        for _ in range(paragraphs)
    ]


def page_image(text, seed, paragraphs=8, dpi=300, direction="ltr"):
    chance = random.Random(seed)
    parts = prose(text, paragraphs, chance)
    html = "".join(f'<p dir="{direction}">{part}</p>' for part in parts)
    css = f"p {{ font-family: {FONTS[seed % 3]}; margin: 0 30px 9px }}"
    return picture_of(typeset(html, A4, 10.5, css), dpi), "\n".join(parts)


def letter(text, seed, direction="ltr"):
    image, truth = page_image(text, seed, direction=direction)
    return scan_of(worn(image, skew=seed % 5 * 0.4 - 0.8, blur=0.9, seed=seed), dpi=300), truth


def fax(seed):
    image, truth = page_image(texts.ENGLISH + texts.OTHER_ENGLISH, seed, dpi=204)
    image = worn(image, skew=0.5, noise=22, blur=0.8, seed=seed)
    return scan_of(
        black_and_white(image.resize((image.width, 1146), Image.Resampling.BOX)), dpi=(204, 98)
    ), truth


def receipt(seed):
    chance, goods = random.Random(seed), re.findall(r"[a-z]{5,}", texts.OTHER_ENGLISH)
    rows = [
        (chance.choice(goods).upper(), f"{chance.randrange(100, 9999) / 100:.2f}")
        for _ in range(22)
    ]
    cells = "".join(
        f'<tr><td>{name}</td><td style="text-align: right">{price}</td></tr>'
        for name, price in rows
    )
    image = picture_of(
        typeset(
            f'<table style="width: 100%">{cells}</table>',
            (230, 400),
            8,
            "* { font-family: monospace }",
        ),
        180,
    )
    faded = worn(image.point(lambda grey: 90 + grey * 0.65), skew=1.5, noise=7, blur=0.9, seed=seed)
    return scan_of(faded, dpi=180), "\n".join(map(" ".join, rows))


def colour_page(seed, paragraphs=8):
    """300 dpi colour A4."""
    image, _ = page_image(texts.ENGLISH + texts.OTHER_ENGLISH, seed, paragraphs)
    return ImageOps.colorize(worn(image, seed=seed), "navy", "cornsilk")


def own_samples():
    groups = [
        (
            "letters",
            "eng",
            10,
            lambda seed: letter(texts.ENGLISH + " " + texts.OTHER_ENGLISH, seed),
        ),
        ("faxes", "eng", 4, fax),
        ("receipts", "eng", 4, receipt),
        ("German", "deu", 2, lambda seed: letter(texts.GERMAN, seed)),
        ("Chinese", "chi_sim", 2, lambda seed: letter(texts.CHINESE, seed)),
        ("Japanese", "jpn", 2, lambda seed: letter(texts.JAPANESE, seed)),
        ("Korean", "kor", 2, lambda seed: letter(texts.KOREAN, seed)),
        ("Russian", "rus", 2, lambda seed: letter(texts.RUSSIAN, seed)),
        ("Arabic", "ara", 2, lambda seed: letter(texts.ARABIC, seed, "rtl")),
        ("Hebrew", "heb", 2, lambda seed: letter(texts.HEBREW, seed, "rtl")),
    ]
    return [
        Sample(name, language, *make(seed))
        for name, language, count, make in groups
        for seed in range(count)
    ]
