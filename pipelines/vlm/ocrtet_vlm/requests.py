"""One thing on a page that the model is to read, and what becomes of its answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ocrtet_client import Box, PageWarning
from ocrtet_vlm.profiles import Task


@dataclass(frozen=True, slots=True)
class Request:
    task: Task
    box: Box
    accept: Callable[[str], PageWarning | None]
    """Checks the answer and puts it into the page, or raises `NoAnswer` and changes nothing."""
    failure_code: str
    """That of the warning for when OCR's reading stays."""
