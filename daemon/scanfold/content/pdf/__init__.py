"""Opening and rendering documents, and telling whether they are whole.

Only workers import this. The supervisor never does, so a bad PDF cannot crash it.
"""

import pymupdf

pymupdf.TOOLS.mupdf_display_errors(False)
pymupdf.TOOLS.mupdf_display_warnings(False)
pymupdf.no_recommend_layout()

MUPDF_ERRORS = (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase)
