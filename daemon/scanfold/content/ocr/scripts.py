"""Which script is a page in, when no reader for it is installed?

PP-OCR cannot read it, but it takes each script for other characters in a way of its own. So the
unread lines are compared with a sentence in each script, typeset here and misread in the same way.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import numpy.typing as npt
import pymupdf

from scanfold.content.ocr import crops, ppocr
from scanfold.content.ocr.lines import Gray
from scanfold.content.ocr.raster import pixels
from scanfold.languages import SCRIPT_OF, installed

SAMPLES = 6  # unread lines that are compared
LEAST_ASPECT = 4  # a shorter line tells too little
LEAST_HEIGHT = 22  # pixels; a lower line is unread for its coarseness, whatever its script
LEAST_LIKENESS = 0.45  # handwriting and noise are less like any script
SENTENCES = {
    "eng": "We have received your letter and will send the goods with the invoice next week.",
    "kor": "보내 주신 편지를 잘 받았습니다 다음 주에 물품과 청구서를 함께 보내 드리겠습니다",
    "rus": "Мы получили ваше письмо и на следующей неделе отправим товар вместе со счётом.",
    "ell": "Λάβαμε την επιστολή σας και θα στείλουμε τα προϊόντα με το τιμολόγιο σύντομα.",
    "ara": "لقد استلمنا رسالتكم وسوف نرسل البضاعة مع الفاتورة في الأسبوع القادم إلى عنوانكم",
    "heb": "קיבלנו את מכתבכם ונשלח את הסחורה יחד עם החשבונית בשבוע הבא לכתובת של המשרד",
    "tha": "เราได้รับจดหมายของท่านแล้ว และจะจัดส่งสินค้าพร้อมใบแจ้งหนี้ในสัปดาห์หน้า",
    "hin": "हमें आपका पत्र मिल गया है और हम अगले सप्ताह बिल के साथ सामान भेज देंगे",
    # Scripts that scanfold cannot read. Without them, the nearest of the others would be advised.
    "hye": "Մենք ստացել ենք ձեր նամակը և հաջորդ շաբաթ կուղարկենք ապրանքը հաշվի հետ",
    "kat": "ჩვენ მივიღეთ თქვენი წერილი და მომავალ კვირას გამოგიგზავნით საქონელს",
    "ben": "আমরা আপনার চিঠি পেয়েছি এবং আগামী সপ্তাহে বিলসহ পণ্য পাঠিয়ে দেব",
    "tam": "உங்கள் கடிதம் கிடைத்தது அடுத்த வாரம் பொருட்களை அனுப்புவோம்",
    "mya": "သင့်စာကို လက်ခံရရှိပါသည် နောက်အပတ်တွင် ကုန်ပစ္စည်းများ ပို့ပေးပါမည်",
}

Profile = npt.NDArray[np.float32]


def missing_script(unread: Sequence[Gray]) -> str | None:
    """Return the language whose data would read these lines, or None if that is not clear."""
    have = {SCRIPT_OF[language] for language in installed()}
    sharp = (crop for crop in unread if len(crop) >= LEAST_HEIGHT)
    lines = [crop for crop in sharp if crop.shape[1] > LEAST_ASPECT * len(crop)][:SAMPLES]
    if not lines:
        return None
    models = {language: _model_profile(language) for language in SENTENCES}
    common = np.mean(list(models.values()), axis=0)  # what it sees in any script tells none
    seen = _unit(_profile(lines) - common)
    likeness = {language: float(seen @ _unit(model - common)) for language, model in models.items()}
    best = max(likeness, key=likeness.__getitem__)
    is_missing = best != "eng" and best in SCRIPT_OF and SCRIPT_OF[best] not in have
    return best if is_missing and likeness[best] > LEAST_LIKENESS else None


def _profile(lines: Sequence[Gray]) -> Profile:
    """Return how much PP-OCR sees of each character in some lines.

    The scale is logarithmic: the many that it nearly sees tell more than the digits that it reads.
    """
    logarithms = np.log(sum(map(ppocr.character_scores, lines)) + np.finfo(np.float32).tiny)
    return _unit(logarithms - logarithms.mean())


def _unit(profile: Profile) -> Profile:
    return np.asarray(profile / np.linalg.norm(profile), np.float32)


@cache
def _model_profile(language: str) -> Profile:
    lines = []
    for face in ("serif", "sans-serif"):
        with pymupdf.open() as document:
            page = document.new_page(width=560, height=20)
            css = f"* {{ font: 12px {face}; margin: 0 }}"
            page.insert_htmlbox(page.rect + (4, 2, 0, 20), SENTENCES[language], css=css)
            crop = pixels(page, 200)
        start, end = crops.ink_span(crop, margin=0.2)
        lines.append(crop[:, start:end])
    return _profile(lines)
