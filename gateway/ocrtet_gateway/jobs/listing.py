"""Finding the files in a job's `source`."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import PurePosixPath

from ocrtet_client import BadInput, TooManyFiles
from ocrtet_document.images.decoding import SUFFIXES, looks_readable
from ocrtet_gateway.jobs.storage.interface import Entry, Storage, is_plain, joined
from ocrtet_gateway.jobs.storage.location import AllowedLocations, Location

_SNIFFING_THREADS = 16
SKIPPED = (
    "It was left out, as hidden files and folders are, and links, pipes, devices, and files that "
    "are neither images nor PDFs."
)


@dataclass(frozen=True, slots=True)
class Listing:
    base: Location
    """What the names are relative to: the source, or its folder if it is one file."""
    names: list[str]
    skipped: list[str]


def list_source(
    allowed: AllowedLocations, source: Location, target: Location | None, limit: int
) -> Listing:
    """Both lists are sorted. A target inside the source is passed over. This blocks."""
    storage, top = allowed.open(source)
    results = source.name_of(target) if target else None
    if target and target.name_of(source) is not None:
        raise BadInput(
            "The target holds the source, so a result could overwrite a file; choose another."
        )

    def relative(name: str) -> str:
        return name.removeprefix(f"{top}/") if top else name

    def is_result(name: str) -> bool:
        return results is not None and f"{relative(name)}/".startswith(f"{results}/")

    entries: list[Entry] = []
    try:
        for entry in storage.walk(top, lambda x: not (_is_hidden(relative(x)) or is_result(x))):
            if entry.name == top and entry.kind == "file":
                return Listing(Location(source.bucket, source.path.parent), [source.path.name], [])
            if entry.name == top:
                raise BadInput("The source is a link or a special file; name the real folder.")
            if not is_result(entry.name):
                entries.append(entry._replace(name=relative(entry.name)))
            check_count(len(entries), limit)
    except OSError as error:
        raise BadInput(
            f"The source cannot be listed ({error.strerror}); check its path, which may not lead "
            "through a link."
        ) from None
    files = [x.name for x in entries if x.kind == "file" and not _is_hidden(x.name)]
    names = {name for name in files if PurePosixPath(name).suffix.lower() in SUFFIXES}
    others = [name for name in files if name not in names]
    with ThreadPoolExecutor(_SNIFFING_THREADS) as threads:
        verdicts = threads.map(lambda name: _may_be_readable(storage, joined(top, name)), others)
        names.update(name for name, is_read in zip(others, verdicts, strict=True) if is_read)
    # Whatever such a folder holds is missed, so it must count as a failure.
    names.update(entry.name for entry in entries if entry.error)
    if not names:
        raise BadInput("The source holds no image or PDF; check its path.")
    return Listing(source, sorted(names), sorted({x.name for x in entries} - names))


def check_count(files: int, limit: int) -> None:
    if files > limit:
        raise TooManyFiles(
            f"The job has more than the limit of {limit:,} files (--jobs-max-files); split it."
        )


def _is_hidden(name: str) -> bool:
    return "/." in f"/{name}" or not is_plain(name)


def _may_be_readable(storage: Storage, name: str) -> bool:
    try:
        return looks_readable(storage.read(name, 16))
    except OSError:
        return True  # so that it fails with its reason
