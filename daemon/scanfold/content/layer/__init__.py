"""Making a page's text layer through OCRmyPDF, laying it on the original, and checking that."""
