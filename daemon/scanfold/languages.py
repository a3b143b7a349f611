"""Which of Tesseract's language data is installed, and the script of each language."""

import os
from functools import cache
from pathlib import Path

DATA_FOLDERS = (
    "/usr/share/tesseract-ocr/5/tessdata",  # Debian, Ubuntu
    "/usr/share/tesseract-ocr/4.00/tessdata",
    "/usr/share/tesseract/tessdata",  # Fedora
    "/usr/share/tessdata",  # Arch, Alpine, openSUSE
    "/usr/local/share/tessdata",
)

LATIN = "latin"
HAN = "han"  # with kana: one reader covers Chinese and Japanese
LANGUAGES = {
    LATIN: (
        "eng deu fra spa ita por nld pol ces slk slv hrv hun ron "
        "swe dan nor fin isl est lav lit tur cat vie"
    ),
    HAN: "chi_sim chi_tra jpn jpn_vert",
    "korean": "kor",
    "cyrillic": "rus ukr bul srp bel mkd kaz",
    "arabic": "ara fas urd",
    "hebrew": "heb",
    "greek": "ell",
    "thai": "tha",
    "devanagari": "hin",
}
SCRIPT_OF = {
    language: script for script, languages in LANGUAGES.items() for language in languages.split()
}
NEED_DATA = {
    "kor": "Korean",
    "rus": "Russian",
    "ukr": "Ukrainian",
    "ara": "Arabic",
    "heb": "Hebrew",
    "ell": "Greek",
    "vie": "Vietnamese",
    "tha": "Thai",
    "hin": "Hindi",
}
ADVISED = ("eng", "deu", "fra", "kor", "rus", "ara", "heb")


@cache
def data_folder() -> Path | None:
    """Return the first folder with language data: under TESSDATA_PREFIX, or else a usual one."""
    prefix = os.environ.get("TESSDATA_PREFIX")
    if prefix:
        places = [Path(prefix), Path(prefix, "tessdata")]
    else:
        places = [Path(folder) for folder in DATA_FOLDERS]
    return next((place for place in places if any(place.glob("*.traineddata"))), None)


@cache
def installed() -> tuple[str, ...]:
    """Return the languages that scanfold knows and has data for, as found at the first call."""
    folder = data_folder()
    return tuple(
        language
        for language in SCRIPT_OF
        if folder and (folder / f"{language}.traineddata").is_file()
    )


def package(language: str) -> str:
    """Name the Debian package that holds a language's data."""
    return "tesseract-ocr-" + language.replace("_", "-")
