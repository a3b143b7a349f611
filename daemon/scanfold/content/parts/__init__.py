"""Cutting a PDF into parts, so that each part holds nothing of the other pages."""
