"""The log: one line per event, as text or JSON, on standard error."""

from __future__ import annotations

import json
import logging
import re
import time
from collections import Counter

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
_MAX_REPEATS_PER_MINUTE = 10
_MAX_COUNTED_MESSAGES = 100  # bounds the memory for counts that have not been reported yet


def configure_logging(style: str = "text", level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _JsonFormatter() if style == "json" else _TextFormatter("%(asctime)s %(message)s", "%X")
    )
    handler.addFilter(_RepeatFilter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("ocrtet").setLevel(level)
    # It would log each malformed upload, which is the caller's fault and is answered with 400.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


class _RepeatFilter(logging.Filter):
    """Logs the same warning or error at most ten times a minute, and counts the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: Counter[str] = Counter()
        self._left_out: Counter[str] = Counter()
        self._since = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if time.monotonic() > self._since + 60:
            self._seen, self._since = Counter(), time.monotonic()
            self._left_out = Counter(dict(self._left_out.most_common(_MAX_COUNTED_MESSAGES)))
        message = record.getMessage()
        self._seen[message] += 1
        if self._seen[message] > _MAX_REPEATS_PER_MINUTE:
            self._left_out[message] += 1
            return False
        if count := self._left_out.pop(message, 0):
            record.msg, record.args = f"{message} ({count:,} more like it were left out.)", ()
        return True


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        pairs = "".join(f" {name}={value}" for name, value in fields.items() if value is not None)
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        # Callers choose paths and file names, which must not forge a line or move the cursor.
        message = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], record.message + pairs)
        return f"{record.asctime} {level}{message}"


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        event = {
            "time": self.formatTime(record, "%Y-%m-%dT%H:%M:%S%z"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            event["traceback"] = self.formatException(record.exc_info)
        return json.dumps(event)
