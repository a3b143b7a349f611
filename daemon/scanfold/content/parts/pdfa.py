"""Keeping the parts of a PDF/A stack PDF/A.

A file claims to be PDF/A in its XMP metadata, which also holds the stack's title and author. So a
part gets new metadata, with only as much of the claim as is still true.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pikepdf
from pikepdf import Array, Name, Stream

from scanfold.content.parts import links

PART, LEVEL, REVISION = "pdfaid:part", "pdfaid:conformance", "pdfaid:rev"
# The XMP twins of the document information that a part keeps. PDF/A-1 requires both to agree.
KEPT_PROPERTIES = ("pdf:Producer", "xmp:CreatorTool", "xmp:CreateDate", "xmp:ModifyDate")


@dataclass(frozen=True)
class PdfaClaim:
    """The flavour of PDF/A that a file says it has."""

    part: str  # of the standard: "2" in PDF/A-2b
    level: str  # "B" in PDF/A-2b; plain PDF/A-4 has none
    colour_profiles: tuple[bytes, ...]  # of its output intents, which define its pages' colours
    properties: dict[str, str]  # the other XMP properties that a part keeps


def claim_of(pdf: pikepdf.Pdf) -> PdfaClaim | None:
    """Return what a file claims, or None if it does not claim to be PDF/A."""
    if pdf.is_encrypted or not isinstance(pdf.Root.get("/Metadata"), Stream):
        return None
    with suppress(pikepdf.PdfError, ValueError, TypeError, AttributeError):  # junk is no claim
        metadata = pdf.open_metadata()
        if PART in metadata:
            intents = pdf.Root.get("/OutputIntents", Array()).as_list()
            profiles = (intent.get("/DestOutputProfile") for intent in intents)
            kept = (key for key in (REVISION, *KEPT_PROPERTIES) if key in metadata)
            return PdfaClaim(
                str(metadata[PART]).strip(),
                str(metadata.get(LEVEL, "")).strip().upper(),
                tuple(profile.read_bytes() for profile in profiles if profile is not None),
                {key: str(metadata[key]) for key in kept},
            )
    return None


def claim_for_pages(claims: Sequence[PdfaClaim | None]) -> PdfaClaim | None:
    """Return the claim that holds for pages from these files, without their tags and attachments.

    Fronts and backs make PDF/A only if both follow one part of the standard, with equal colours.
    """
    first, levels = claims[0], set()
    if first is None:
        return None
    for claim in claims:
        if not claim or (claim.part, claim.colour_profiles) != (first.part, first.colour_profiles):
            return None
        levels.add(claim.level)
    if first.part == "4":  # F promises attachments, and E allows 3D annotations
        level = "E" if "E" in levels else ""
    else:  # A promises tags. From part 2 on it includes U, which promises Unicode for all text.
        level = "U" if levels <= {"A", "U"} and first.part != "1" else "B"
    return replace(first, level=level)


def declare(pdf: pikepdf.Pdf, claim: PdfaClaim | None, pages: Sequence[pikepdf.Object]) -> None:
    """Put a claim in a file's metadata in place of any other. None only removes the old one."""
    with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as metadata:
        for key in (PART, LEVEL, REVISION):
            if key in metadata:
                del metadata[key]
        if claim is None:
            return
        metadata[PART] = claim.part
        if claim.level:
            metadata[LEVEL] = claim.level
        for key, value in claim.properties.items():
            metadata[key] = value
    if claim.part == "3":
        for page in pages:
            _associate_attachments(page)


def _associate_attachments(page: pikepdf.Object) -> None:
    """List each file that is pinned to a page under its annotation.

    PDF/A-3 requires some list to name it, and a part does not keep the stack's lists.
    """
    for annotation in links.annotations(page):
        if annotation.get("/Subtype") == Name.FileAttachment and "/FS" in annotation:
            annotation.AF = Array([annotation.FS])
