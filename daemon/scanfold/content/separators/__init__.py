"""Recognising separator sheets, and the blank pages that may be dropped."""
