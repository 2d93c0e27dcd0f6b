"""A folder that no name leads out of.

obstore's own local store follows symbolic links, refuses some names and does not call fsync.
"""

from __future__ import annotations

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ocrtet_gateway.jobs.storage.interface import Entry, is_plain, joined, passing_failures

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Folder:
    """Each part of a name is opened from its parent, so not even a link made meanwhile is followed.

    What is created in a `private` folder is for this user alone.
    """

    def __init__(self, root: Path, private: bool = False) -> None:
        self._root, self._mask = root, 0o700 if private else 0o777

    def read(self, name: str, limit: int | None = None) -> bytes:
        with self._parent_of(name) as (parent, last):
            # Without O_NONBLOCK, opening a pipe would wait for its writer.
            found = os.open(last, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
            if not stat.S_ISREG((status := os.fstat(found)).st_mode):
                os.close(found)
                raise OSError(errno.EINVAL, "It is not a regular file")
            with os.fdopen(found, "rb") as file:
                return file.read(None if limit is None or limit > status.st_size else limit)

    def size(self, name: str) -> int:
        with self._parent_of(name) as (parent, last):
            return os.lstat(last, dir_fd=parent).st_size

    def write(self, name: str, data: bytes, replace: bool = True) -> None:
        with self._parent_of(name, create=True) as (parent, last):
            scratch = f".{secrets.token_hex(8)}.part"
            # A file with no name leaves nothing behind if this process is killed while it writes.
            with self._unnamed_file(parent, scratch) as (descriptor, give_name):
                with os.fdopen(descriptor, "wb", closefd=False) as file:
                    file.write(data)
                os.fsync(descriptor)
                give_name()
                if replace:
                    os.replace(scratch, last, src_dir_fd=parent, dst_dir_fd=parent)
                else:
                    os.link(scratch, last, src_dir_fd=parent, dst_dir_fd=parent)
            os.fsync(parent)

    def walk(self, top: str, enter: Callable[[str], bool]) -> Iterator[Entry]:
        if top:
            with self._parent_of(top) as (parent, last):
                entry = _entry(top, os.lstat(last, dir_fd=parent).st_mode)
            if entry.kind != "folder":
                yield entry
                return
        waiting = [top]
        while waiting:
            name = waiting.pop()
            try:
                with self._opened(name) as folder, os.scandir(folder) as listing:
                    for found in listing:
                        entry = _entry(joined(name, found.name), _mode_of(found))
                        if entry.kind == "folder" and enter(entry.name):
                            waiting.append(entry.name)
                        else:
                            yield entry
            except OSError as error:
                if name == top:
                    raise
                yield Entry(name, "folder", error.strerror)

    def remove_tree(self, top: str) -> None:
        # rmtree stops at a file that another clean-up has just removed, with the rest still there.
        while os.path.lexists(path := self._root / top):
            with passing_failures(), suppress(FileNotFoundError):
                shutil.rmtree(path)

    @contextmanager
    def _unnamed_file(self, parent: int, name: str) -> Iterator[tuple[int, Callable[[], None]]]:
        """Yield a descriptor, and a function that shows it as `name` until the block ends."""
        mode, is_unnamed = 0o666 & self._mask, True
        try:
            descriptor = os.open(".", os.O_WRONLY | os.O_TMPFILE, mode, dir_fd=parent)
        except OSError:  # NFS and some others have no such files
            flags, is_unnamed = os.O_WRONLY | os.O_CREAT | os.O_EXCL, False
            descriptor = os.open(name, flags, mode, dir_fd=parent)

        def give_name() -> None:
            if is_unnamed:
                os.link(f"/proc/self/fd/{descriptor}", name, dst_dir_fd=parent)

        try:
            yield descriptor, give_name
        finally:
            os.close(descriptor)
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=parent)

    @contextmanager
    def _parent_of(self, name: str, create: bool = False) -> Iterator[tuple[int, str]]:
        if not is_plain(name):
            raise OSError(errno.EINVAL, "The name is not a plain relative path")
        parent, _, last = name.rpartition("/")
        with self._opened(parent, create) as descriptor:
            yield descriptor, last

    @contextmanager
    def _opened(self, name: str, create: bool = False) -> Iterator[int]:
        with passing_failures():
            folder = os.open(self._root, _FOLDER)
            try:
                for part in filter(None, name.split("/")):
                    if create:
                        with suppress(FileExistsError):
                            os.mkdir(part, self._mask, dir_fd=folder)
                            os.fsync(folder)
                    child = os.open(part, _FOLDER | os.O_NOFOLLOW, dir_fd=folder)
                    os.close(folder)
                    folder = child
                yield folder
            finally:
                os.close(folder)


def _mode_of(found: os.DirEntry[str]) -> int:
    """The type alone, which the listing has already told."""
    if found.is_symlink():
        return stat.S_IFLNK
    return stat.S_IFDIR if found.is_dir() else stat.S_IFREG if found.is_file() else 0


def _entry(name: str, mode: int) -> Entry:
    if stat.S_ISREG(mode):
        return Entry(name, "file")
    if stat.S_ISDIR(mode):
        return Entry(name, "folder")
    return Entry(name, "link" if stat.S_ISLNK(mode) else "special")
