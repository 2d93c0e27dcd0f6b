"""Write many documents' fields to one file, whose suffix says its format."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import click
from pydantic import TypeAdapter

from ocrtet.system.files import write_atomically
from ocrtet_client import SetupError
from ocrtet_document.fields.book import Entry, csv_files, workbook
from ocrtet_document.fields.schema import SUFFIXES as SCHEMA_SUFFIXES
from ocrtet_document.fields.schema import read_schema

log = logging.getLogger("ocrtet")

BOOK_SUFFIXES = (".xlsx", ".csv", ".json")


def schema_option(given: str | None) -> str | None:
    """The value of --schema as the server takes it: a name, or a file's content."""
    if given and ("/" in given or given.lower().endswith(SCHEMA_SUFFIXES)):
        return read_schema(Path(given)).model_dump_json(exclude_defaults=True)
    return given


def check_book(path: Path) -> None:
    """Before the work, so that none is wasted."""
    if path.suffix.lower() not in BOOK_SUFFIXES or path.is_dir():
        raise click.UsageError("--out must be a file that ends in .xlsx, .csv or .json.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise SetupError(f"{path.parent} cannot be written; choose another --out.")


def write_book(entries: Sequence[Entry], path: Path | None) -> bool:
    """Without a path, JSON goes to standard output. Return whether every file was read."""
    suffix = path.suffix.lower() if path else ".json"
    if suffix == ".json":
        content = TypeAdapter(Sequence[Entry]).dump_json(entries, indent=1) + b"\n"
        write_atomically(path, content) if path else click.echo(content, nl=False)
    elif path and suffix == ".xlsx":
        write_atomically(path, workbook(entries))
    elif path:
        for sheet, content in csv_files(entries).items():
            own = f".{sheet.lower()}" * (sheet != "Documents")
            write_atomically(path.with_name(f"{path.stem}{own}{path.suffix}"), content)
    if failed := sum(not entry.result for entry in entries):
        log.error("%d of %d files could not be read; their rows say why.", failed, len(entries))
    return not failed
