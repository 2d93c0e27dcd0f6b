"""Functions that the core exports or calls, but that only `ocrtet_server` can implement.

The core must not import the server, so it finds them in the entry point group `ocrtet.providers`.
"""

from __future__ import annotations

from importlib.metadata import entry_points
from typing import Any

from ocrtet_client import Document, Options, SetupError
from ocrtet_client.sources import Source


def read(source: Source, options: Options | None = None, **keywords: Any) -> Document:
    """Read an image or a document, given as a path, bytes or a binary file.

    The first call starts a private server, which later calls share and which ends with this
    program. Keywords are request options (`pages`, `password`, `quality`) or flags of
    `ocrtet serve` (`model`, `weights_dir`, `repository`); `OCRTET_*` variables apply too.
    """
    document: Document = provider("read")(source, options, **keywords)
    return document


def provider(name: str) -> Any:
    for entry_point in entry_points(group="ocrtet.providers", name=name):
        return entry_point.load()
    raise SetupError(f"Nothing provides {name!r}, so ocrtet is not fully installed; reinstall it.")
