"""Relay tritonserver's output to our log, and explain why a start failed."""

from __future__ import annotations

import json
import logging
import re
import threading
from collections import deque
from typing import IO

from ocrtet_client import OcrError

log = logging.getLogger("ocrtet.triton")

_LOG_LINE = re.compile(r'([IWE])\d{4} [\d:.]+ \d+ [\w.]+:\d+\] "?(.*?)"?$')
_LEVELS = {"I": logging.INFO, "W": logging.WARNING, "E": logging.ERROR}
# Triton looks for a GPU at every start, and complains if there is none. It needs none.
_NOISE = re.compile(
    r"Unable to allocate pinned system memory, pinned memory pool will not be available"
    r"|failed to allocate pinned system memory: no pinned memory pool"
    r"|unable to create stream for \S+: (CUDA driver version is insufficient|no CUDA-capable)"
    r"|CudaDriverHelper has not been initialized"
    r"|Signal \(\d+\) received"
)
_LOAD_FAILURE = re.compile(r"failed to load '(.+?)' version \d+: (?:Internal: )?(.*)", re.DOTALL)
_MAX_HELD_LINES = 30
_MAX_SHOWN_LINES = 12


class TritonOutput:
    def __init__(self, stream: IO[bytes]) -> None:
        self.holding = True
        """While Triton starts or is killed, its warnings and errors are held back, not logged."""
        self._held: deque[str] = deque(maxlen=_MAX_HELD_LINES)
        self._thread = threading.Thread(target=self._relay, args=[stream], daemon=True)
        self._thread.start()

    def release(self) -> None:
        """Log what was held back, and everything from now on."""
        self.holding = False
        while self._held:
            log.warning("%s", self._held.popleft())

    def start_failure(self) -> str:
        """The models that failed to load and why, or else the last lines of output."""
        self._thread.join(timeout=1)
        failures = [found for text in self._held if (found := _LOAD_FAILURE.search(text))]
        if not failures:
            return "\n".join(list(self._held)[-_MAX_SHOWN_LINES:])
        return "\n".join(dict.fromkeys(f"{found[1]}: {_summary(found[2])}" for found in failures))

    def _relay(self, stream: IO[bytes]) -> None:
        with stream:
            for raw in stream:
                if raw.startswith(b"Usage: tritonserver"):  # the long help text, after the error
                    stream.read()
                    break
                text, level = raw.decode(errors="replace").rstrip(), logging.WARNING
                if line := _LOG_LINE.match(text):
                    text, level = _unescaped(line[2]), _LEVELS[line[1]]
                if not text or _NOISE.match(text):
                    continue
                if self.holding and level > logging.INFO:
                    self._held.append(text)
                else:
                    for part in text.splitlines():
                        log.log(level, "%s", part)


def _unescaped(text: str) -> str:
    """Triton writes each message as a JSON string."""
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text


def _summary(failure: str) -> str:
    """The message of one of our errors. For any other, also the line where it was raised."""
    message, _, trace = failure.partition("\n\nAt:\n")
    if tagged := OcrError.from_tagged(message):
        return tagged.detail
    place = next((row.strip() for row in trace.splitlines() if "<frozen" not in row), "")
    return f"{message} {place.rpartition('/models/')[2]}".strip()
