"""Sets up the log: readable lines on a terminal, and one JSON object a line elsewhere."""

import logging
import sys
import warnings
from contextlib import suppress

import structlog
from structlog.typing import Processor


def configure() -> None:
    """Send our log to stderr, and silence the libraries' logs and warnings."""
    logging.disable()
    warnings.simplefilter("ignore")
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.format_exc_info,
    ]
    if sys.stderr.isatty():
        # With repr, a control character in a file's name cannot steer the terminal.
        console = structlog.dev.ConsoleRenderer(
            repr_native_str=True,
            sort_keys=False,
            pad_event_to=12,
            exception_formatter=structlog.dev.plain_traceback,
        )
        processors += [structlog.processors.TimeStamper("%H:%M:%S", utc=False), console]
    else:
        processors += [
            structlog.processors.TimeStamper("iso"),
            structlog.processors.JSONRenderer(ensure_ascii=False),
        ]
    structlog.configure(processors, logger_factory=lambda: _Stderr())


class _Stderr:
    """A logger that prints to the current sys.stderr, which a progress bar may have replaced."""

    def msg(self, message: str) -> None:
        with suppress(OSError):  # a log on a full disk must not stop the work
            print(message, file=sys.stderr, flush=True)

    info = warning = error = exception = msg
