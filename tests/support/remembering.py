"""Classifying and reading each page once, for the tests whose subject is what happens to files."""

import hashlib

from scanfold.content.layer import page
from scanfold.workers.tasks import ClassifyPages

_results = {}


def _once(key, work):
    if key not in _results:
        _results[key] = work()
    return _results[key]


def remember_pages(monkeypatch):
    """Reuse the real result for the same bytes and settings, also from an earlier test."""
    classify, make_layer = ClassifyPages.perform, page.make_layer

    def classify_once(task, bench):
        bench.document(task.pdf, task.config)  # which may fail, as without a password
        digest = hashlib.sha256(task.pdf.read_bytes()).digest()
        key = digest, task.numbers, task.separators, task.config.classify.model_dump_json()
        return list(_once(key, lambda: classify(task, bench)))

    def read_once(image, dpi, config):
        key = hashlib.sha256(image).digest(), image.shape, dpi, config.ocr.model_dump_json()
        return _once(key, lambda: make_layer(image, dpi, config))

    monkeypatch.setattr(ClassifyPages, "perform", classify_once)
    monkeypatch.setattr(page, "make_layer", read_once)
