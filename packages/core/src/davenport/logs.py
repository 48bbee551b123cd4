"""The log: on stderr, with method, status, duration and a correlation id, and never content."""

import logging
import sys
import traceback
from contextvars import ContextVar
from pathlib import PurePath

correlation: ContextVar[str] = ContextVar("correlation", default="-")


class _Contentless(logging.Formatter):
    """Libraries log URLs and payloads, and exceptions quote values: keep only place and kind."""

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("davenport")
        message = record.getMessage() if ours else f"{record.name}, line {record.lineno}"
        line = f"{self.formatTime(record)} {record.levelname} [{correlation.get()}] {message}"
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)[-6:]
            places = (f"{'/'.join(PurePath(f.filename).parts[-2:])}:{f.lineno}" for f in frames)
            line += f": {type(error).__name__} at {' > '.join(places)}"
        return line


def start_logging(*, debug: bool = False) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Contentless())
    handler.addFilter(
        lambda record: record.levelno >= logging.WARNING or record.name.startswith("davenport")
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    if debug:
        names = {name.partition(".")[0] for name in sys.modules if name.startswith("davenport")}
        for name in names:
            logging.getLogger(name).setLevel(logging.DEBUG)
