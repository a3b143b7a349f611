"""An OCRmyPDF plugin for a PDF whose one page is rendered already: it hands that raster on."""

from pathlib import Path

from ocrmypdf import OcrOptions, hookimpl


def raster_beside(pdf: Path) -> Path:
    """Return the path of a PDF's raster."""
    return pdf.with_suffix(".tif")


@hookimpl(tryfirst=True)
def rasterize_pdf_page(output_file: Path, options: OcrOptions) -> Path:
    """Link to the raster. OCRmyPDF goes by a file's content, and not by the .png in its name."""
    output_file.symlink_to(raster_beside(Path(str(options.input_file))))
    return output_file
