"""Deciding which pages need OCR. Start with `auto`.

`signals` measures a page's structure. `sample` checks its existing text by reading a few lines,
and `leftover` counts the words in its pictures. `judge` decides from those measurements.
"""
