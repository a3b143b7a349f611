"""Prometheus metrics. No label holds a file's name or text."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, start_http_server

from scanfold import config
from scanfold.errors import UsageError
from scanfold.report import Report
from scanfold.state.status import State

SECONDS = (0.1, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800)
OUTCOMES = (
    ("text", "ok"),
    ("text", "review"),
    ("processed", "ok"),
    ("processed", "review"),
    ("failed", "failed"),
)


class MetricsServer:
    """Keeps the metrics, and serves them over HTTP."""

    def __init__(self, settings: config.Metrics, oldest_wait: Callable[[], float]) -> None:
        self._oldest_wait = oldest_wait
        registry = CollectorRegistry()
        self._documents = Counter(
            "scanfold_documents", "Documents delivered", ["route", "status"], registry=registry
        )
        self._pages = Counter("scanfold_pages", "Pages delivered", ["kind"], registry=registry)
        self._queue = Gauge(
            "scanfold_queue_length", "Files that are not delivered yet", registry=registry
        )
        self._oldest = Gauge(
            "scanfold_oldest_waiting_seconds", "Age of the oldest of those", registry=registry
        )
        self._troubles = Gauge(
            "scanfold_troubles", "Troubles now, such as a full disk", registry=registry
        )
        self._document_seconds = Histogram(
            "scanfold_document_seconds",
            "Work on a document",
            ["route"],
            buckets=SECONDS,
            registry=registry,
        )
        self._page_seconds = Histogram(
            "scanfold_page_ocr_seconds", "OCR of a page", buckets=SECONDS, registry=registry
        )
        for outcome in OUTCOMES:  # a series that starts at 0 lets an alert see its first increase
            self._documents.labels(*outcome)
        try:
            start_http_server(settings.port, settings.address, registry)
        except OSError as error:
            where = f"{settings.address}:{settings.port}"
            raise UsageError(
                f"Cannot serve metrics on {where}: {error.strerror}. "
                "Change metrics.port or metrics.address."
            ) from None

    def count_delivery(self, report: Report) -> None:
        """Count a delivery."""
        self._documents.labels(report.output.folder, report.status).inc()
        self._document_seconds.labels(report.output.folder).observe(report.seconds)
        for page in report.pages:
            self._pages.labels(page.kind.value).inc()
            if page.ocr:
                self._page_seconds.observe(page.ocr.seconds)

    def set_gauges(self, state: State) -> None:
        """Set the gauges from the daemon's present state."""
        self._queue.set(state.arriving_count + state.working_count)
        self._oldest.set(round(self._oldest_wait(), 1))
        self._troubles.set(len(state.troubles))
