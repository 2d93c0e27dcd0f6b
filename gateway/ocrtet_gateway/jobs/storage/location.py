"""The address of a folder or an S3 prefix, and the locations that the operator allows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ocrtet_client import BadInput, LocationRefused, SetupError
from ocrtet_gateway.jobs.storage.folder import Folder
from ocrtet_gateway.jobs.storage.interface import Storage

_S3 = re.compile(r"s3://([A-Za-z0-9][A-Za-z0-9._-]*)(/.*)?", re.DOTALL)
_FILE = re.compile(r"file://(?:localhost)?(/.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Location:
    bucket: str | None
    """None for this machine's folders."""
    path: PurePosixPath
    """Absolute, also in a bucket."""

    @classmethod
    def parse(cls, text: str) -> Location:
        """From s3://BUCKET/PREFIX, file:///PATH or /PATH."""
        if found := _S3.fullmatch(text):
            bucket, path = found[1], found[2] or "/"
        elif found := _FILE.fullmatch(text):
            bucket, path = None, unquote(found[1], errors="surrogateescape")
        elif text.startswith("/"):
            bucket, path = None, text
        else:
            raise BadInput(
                f"{text[:80]!r} is no location; write s3://BUCKET/PREFIX, or a folder on the "
                "server as file:///PATH."
            )
        if ".." in path.split("/") or "\0" in path:
            raise LocationRefused("A location may not hold `..`; write its whole path.")
        return cls(bucket, PurePosixPath("/" + path.lstrip("/")))

    @classmethod
    def of_flag(cls, text: str, flag: str) -> Location:
        """The operator may also give a relative path."""
        try:
            return cls.parse(text if "://" in text else str(Path(text).expanduser().resolve()))
        except BadInput as error:
            raise SetupError(f"{flag}: {error.detail}") from None

    def __str__(self) -> str:
        return f"s3://{self.bucket}{self.path}" if self.bucket else str(self.path)

    def __truediv__(self, name: str) -> Location:
        return Location(self.bucket, self.path / name)

    def resolved(self) -> Location:
        return self if self.bucket else Location(None, PurePosixPath(Path(self.path).resolve()))

    def name_of(self, other: Location) -> str | None:
        """The other's path below this one: empty if it is the same, and None if it is outside."""
        if other.bucket != self.bucket or not other.path.is_relative_to(self.path):
            return None
        return "/".join(other.path.relative_to(self.path).parts)

    def overlaps(self, other: Location) -> bool:
        return self.name_of(other) is not None or other.name_of(self) is not None

    def open(self, private: bool = False) -> Storage:
        if not self.bucket:
            return Folder(Path(self.path), private)
        from ocrtet_gateway.jobs.storage.bucket import Bucket  # most servers never need obstore

        return Bucket(self.bucket, str(self.path).strip("/"))


class AllowedLocations:
    """The values of --jobs-source or --jobs-target. Links are followed only in those values."""

    def __init__(self, flag: str, values: Sequence[str], private: Sequence[Location]) -> None:
        self._flag = flag
        self._roots: dict[Location, Location] = {}
        """From each way to write an allowed location to its real path."""
        self._opened: dict[Location, Storage] = {}
        for value in map(str.strip, values):
            if not value:
                raise SetupError(f"A {flag} is empty; name a folder, or leave the flag out.")
            root = Location.of_flag(value, flag).resolved()
            if not root.bucket and not Path(root.path).is_dir():
                raise SetupError(f"{flag} {value} is not a folder; create it first.")
            if any(root.overlaps(other.resolved()) for other in private):
                raise SetupError(
                    f"{flag} {value} overlaps the place where jobs are kept, so callers could "
                    "reach each other's files. Choose another, or move --data-dir or --jobs-store."
                )
            self._roots[root] = root
            if re.match("/|file:", value) and ".." not in value:
                self._roots[Location.parse(value)] = root

    def real_location(self, text: str) -> Location:
        """Check a location that a caller gave."""
        root, name = self._find(Location.parse(text))
        return root / name

    def open(self, wanted: Location) -> tuple[Storage, str]:
        """The allowed storage that holds a location, and the location's name in it."""
        root, name = self._find(wanted)
        if root not in self._opened:
            self._opened[root] = root.open()
        return self._opened[root], name

    def _find(self, wanted: Location) -> tuple[Location, str]:
        for written, root in self._roots.items():
            if (name := written.name_of(wanted)) is not None:
                return root, name
        raise LocationRefused(
            f"The server's operator has not allowed {str(wanted)[:200]!r}; ask for "
            f"{self._flag} with that folder or prefix."
        )
