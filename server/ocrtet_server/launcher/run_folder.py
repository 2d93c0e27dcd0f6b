"""One run's temporary folder and shared memory. After `kill -9`, the next run removes them."""

from __future__ import annotations

import fcntl
import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ocrtet.system.files import naming_full_disk, plain_temporary_root
from ocrtet_client import SetupError
from ocrtet_server.repository.models import CONFIG, Model
from ocrtet_server.repository.writing import config_text

SHARED_MEMORY = Path("/dev/shm")
_MAX_COPIED_BYTES = 16 << 20  # a model's larger files are linked


class RunFolder:
    """Triton cannot start from a path with spaces or non-ASCII letters, so it is given only
    paths inside this folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.path = plain_temporary_root() / name
        self.repository = self.path / "models"

    @property
    def region_prefix(self) -> str:
        return f"{self.name}-region-"

    def alias(self, target: Path) -> Path:
        """A link to any file or folder, whose own path Triton can use."""
        target = target.absolute()
        link = self.path / "links" / hashlib.sha256(os.fsencode(target)).hexdigest()[:12]
        if not link.is_symlink():
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(target)
        return link

    def copy_model(self, model: Model, destination: Path) -> None:
        """Copy a model with its tuned config. Later edits to the original apply at a SIGHUP."""
        ignore = shutil.ignore_patterns("__pycache__", ".*", CONFIG)
        shutil.copytree(model.folder, destination, ignore=ignore, copy_function=_copy_or_link)
        for folder, _, _ in os.walk(destination):  # the original may be read-only
            Path(folder).chmod(0o700)
        if model.path.exists():
            (destination / CONFIG).write_bytes(config_text(model.config).encode())
        if model.steps and not model.versions:  # git keeps no empty folder
            (destination / "1").mkdir()

    def empty(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(mode=0o700)  # fails if another user has taken the name meanwhile
        self.repository.mkdir()

    def free_shared_memory(self) -> None:
        for region in SHARED_MEMORY.glob(f"{self.region_prefix}*"):
            region.unlink(missing_ok=True)

    def remove(self) -> None:
        self.free_shared_memory()
        shutil.rmtree(self.path, ignore_errors=True)
        (SHARED_MEMORY / f"{self.name}.lock").unlink(missing_ok=True)


@contextmanager
def new_run_folder() -> Iterator[RunFolder]:
    _remove_abandoned_runs()
    run = RunFolder(f"ocrtet-{secrets.token_hex(6)}")
    # The file is locked before it gets its name, or another start might take it for abandoned.
    unnamed = SHARED_MEMORY / f"{run.name}.new"
    try:
        lock = unnamed.open("x")
    except OSError as error:
        raise SetupError(
            f"Triton needs {SHARED_MEMORY} ({error.strerror}); mount a tmpfs there."
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        unnamed.rename(unnamed.with_suffix(".lock"))
        try:
            with naming_full_disk(run.path.parent, "TMPDIR"):
                run.empty()
            yield run
        finally:
            run.remove()


def _remove_abandoned_runs() -> None:
    """A lock file that no process holds belongs to a run that was killed."""
    for path in SHARED_MEMORY.glob("ocrtet-*.lock"):
        with suppress(OSError), path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            RunFolder(path.stem).remove()


def _copy_or_link(source: str, destination: str) -> None:
    if Path(source).stat().st_size > _MAX_COPIED_BYTES:
        Path(destination).symlink_to(source)
    else:
        shutil.copy2(source, destination)
