"""What one run of `ocrtet read` was asked to do."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ocrtet.system.caching import cached_property
from ocrtet_cli.reading.inputs import Input, LeftOut
from ocrtet_client import InvalidOptions, Options, SetupError
from ocrtet_client.formats import Format
from ocrtet_client.page_ranges import parse_ranges
from ocrtet_document.export.options import PdfOptions


@dataclass
class Plan:
    inputs: Sequence[Input]
    left_out: Sequence[LeftOut]
    formats: Sequence[Format]
    options: Options
    query: dict[str, Any]
    """The gateway's own options, such as `pages` and `dpi`. Those that were not given are None."""
    pdf: PdfOptions
    out: Path | None
    """Without this folder, results go to standard output."""
    draw: Path | None
    jobs: int
    force: bool

    def __post_init__(self) -> None:
        try:
            self.first_page = min(first for first, _ in parse_ranges(self.query["pages"] or "1"))
        except ValueError as error:
            raise InvalidOptions(f"--pages: {error}.") from None

    @property
    def writes_figures(self) -> bool:
        """Whether Markdown gets its pictures as files beside it."""
        return bool(self.out) and "markdown" in self.formats and not self.query.get("figures")

    def options_digest(self, format: Format) -> str:
        """Hash all the options that affect a result in this format."""
        query = {name: value for name, value in self.query.items() if value and name != "password"}
        pdf = self.pdf.model_dump(exclude_defaults=True) if format == "pdf" else {}
        query |= {"figures": "files"} if format == "markdown" and self.writes_figures else {}
        chosen = {**self.options.model_dump(exclude_defaults=True), **query, **pdf}
        return hashlib.sha256(ascii(sorted(chosen.items())).encode()).hexdigest()[:16]

    def check_not_an_input(self, path: Path) -> None:
        """Raise if writing to `path` would destroy one of the files that are to be read."""
        with suppress(OSError):
            if _identity(path) in self._input_identities:
                raise SetupError(
                    f"Its result would overwrite {path}, which is to be read too; "
                    "give the results their own folder."
                )

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        found = set()
        for path in filter(None, (item.path for item in self.inputs)):
            with suppress(OSError):
                found.add(_identity(path))
        return found


def _identity(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_dev, stat.st_ino
