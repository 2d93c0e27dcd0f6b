"""One line an event, as text or JSON, on standard error."""

from __future__ import annotations

import json
import logging
import re

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def configure_logging(style: str = "text", level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if style == "json" else _Text("%(asctime)s %(message)s", "%X"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("ocrtet").setLevel(level)
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # bad uploads get a 400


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
