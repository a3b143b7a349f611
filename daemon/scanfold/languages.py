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
# The languages that can be identified from their text, with the codes that py3langid has for them.
_ISO = (
    "eng:en deu:de fra:fr spa:es ita:it por:pt nld:nl pol:pl ces:cs slk:sk slv:sl hrv:hr hun:hu "
    "ron:ro swe:sv dan:da nor:no fin:fi isl:is est:et lav:lv lit:lt tur:tr cat:ca vie:vi "
    "rus:ru ukr:uk bul:bg srp:sr bel:be mkd:mk kaz:kk ara:ar fas:fa urd:ur"
)
ISO_CODES = dict(pair.split(":") for pair in _ISO.split())
IDENTIFIED_SCRIPTS = {SCRIPT_OF[language] for language in ISO_CODES}
# The letters beyond ASCII that each language in Latin letters has.
_ACCENTS = (
    "deu:äöüß fra:àâçéèêëîïôœùûü spa:áéíñóúü ita:àèéìòù por:áàâãçéêíóôõú nld:éèëïö pol:ąćęłńóśźż "
    "ces:áčďéěíňóřšťúůýž slk:áäčďéíĺľňóôŕšťúýž slv:čšž hrv:čćđšž hun:áéíóöőúüű ron:ăâîșțşţ "
    "swe:åäöé dan:åæøé nor:åæøé fin:åäö isl:áðéíóúýþæö est:äõöüšž lav:āčēģīķļņšūž "
    "lit:ąčęėįšųūž tur:âçğıİîöşûü cat:àçéèíïòóúü vie:ăâđêôơưàáèéìíòóùú"
)
ACCENTS = dict(pair.split(":") for pair in _ACCENTS.split())
# PP-OCR lacks letters of these languages, so words are lost unless Tesseract's data is installed.
NEED_THEIR_DATA = {
    "tur",
    "lit",
    "lav",
    "vie",
    "isl",
    *(language for language, script in SCRIPT_OF.items() if script not in (LATIN, HAN)),
}
_ADVISED = "eng deu fra spa por ita swe dan fin pol ces slk hun ron tur hrv lit kor rus ara heb"
ADVISED = _ADVISED.split()  # what `make run` and the service guide install


@cache
def data_folder() -> Path | None:
    """Return the first folder with language data: under TESSDATA_PREFIX, or else a usual one."""
    prefix = os.environ.get("TESSDATA_PREFIX")
    if prefix:
        places = [Path(prefix), Path(prefix, "tessdata")]
    else:
        places = [Path(folder) for folder in DATA_FOLDERS]
    return next((place for place in places if any(place.glob("*.traineddata"))), None)


def data_file(language: str) -> Path:
    """Return the file that holds an installed language's data."""
    return Path(data_folder() or "", f"{language}.traineddata")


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
