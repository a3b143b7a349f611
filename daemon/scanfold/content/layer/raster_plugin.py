"""An OCRmyPDF plugin for a PDF that is one grey raster: it hands that on, without rendering it."""

from pathlib import Path

import pikepdf
from ocrmypdf import hookimpl
from PIL import Image

RASTER = "/Raster"


@hookimpl(tryfirst=True)
def rasterize_pdf_page(input_file: Path, output_file: Path) -> Path:
    """Write the page's picture as it is."""
    with pikepdf.open(input_file) as pdf:
        picture = pdf.pages[0].Resources.XObject[RASTER]
        size = int(picture.Width), int(picture.Height)
        dpi = round(72 * size[0] / float(pdf.pages[0].MediaBox[2]))
        image = Image.frombuffer("L", size, picture.read_bytes(), "raw", "L", 0, 1)
    # OCRmyPDF goes by content, not by the .png in the name, and TIFF takes a tenth of the time.
    image.save(output_file, "TIFF", dpi=(dpi, dpi))
    return output_file
