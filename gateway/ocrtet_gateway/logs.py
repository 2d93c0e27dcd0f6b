"""One line an event, as text or JSON, on standard error."""

from __future__ import annotations

import json
import logging
import re
import time
from collections import Counter

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
_MOST_REPEATS = 10


def configure_logging(style: str = "text", level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if style == "json" else _Text("%(asctime)s %(message)s", "%X"))
    handler.addFilter(_FewRepeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("ocrtet").setLevel(level)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # bad uploads get a 400


class _FewRepeats(logging.Filter):
    """Passes the same warning or error ten times a minute, and then says how many it left out."""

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
            self._left_out = Counter(dict(self._left_out.most_common(100)))
        message = record.getMessage()
        self._seen[message] += 1
        if self._seen[message] > _MOST_REPEATS:
            self._left_out[message] += 1
            return False
        if count := self._left_out.pop(message, 0):
            record.msg, record.args = f"{message} ({count:,} more like it were left out.)", ()
        return True


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", {})
        pairs = "".join(f" {name}={value}" for name, value in fields.items() if value is not None)
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        # Paths and file names are callers' text, and must not forge a line or move the cursor.
        message = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], record.message + pairs)
        return f"{record.asctime} {level}{message}"


class _Json(logging.Formatter):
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
