"""The types that several packages share. Each is defined here, and nowhere else."""

from typing import Literal

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

Format = Literal["pdf", "jpeg", "png", "tiff", "heic", "webp"]
"""What a source is, by its content."""

Language = Literal["en", "de", "zh", "ja", "ko"]
"""A language that the desk and the pages in to-check/ speak."""

Method = Literal["auto", "text-area", "ocr-ratio", "chars-and-images", "min-chars"]
"""A way to decide which pages need OCR."""

Route = Literal["text", "processed", "failed"]
"""The output folder that a document goes to."""

Status = Literal["ok", "review", "failed"]
"""Whether a person has to look at a delivery."""
WhyRemoved = Literal["blank", "separator", "person"]

OUR_SEPARATOR = "SCANFOLD"  # the value of the codes on our separator sheet
PATCH_T = "PATCHT"  # the code on a Patch T sheet, which stands for its bars too
