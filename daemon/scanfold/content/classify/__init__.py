"""Deciding which pages need OCR. `signals`, `sample` and `leftover` measure; `judge` decides."""
