"""Deciding, page by page, what needs OCR. `signals` and `look` measure; `judge` decides."""
