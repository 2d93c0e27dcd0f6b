"""The entry point. A failure that the user can fix ends in a short message, not a traceback.

The gateway's worker processes import this module again, so its heavy imports are inside functions.
"""

from __future__ import annotations

import ctypes
import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

_SECRET_FLAGS = rb"api-key|triton-key|triton-admin-key|password|jobs-database|webhook-secret"
_SECRET = re.compile(rb"\0--(?:%b)[=\0]([^\0]+)" % _SECRET_FLAGS)


def main(arguments: Sequence[str] | None = None) -> None:
    if sys.platform == "linux":
        _wipe_secrets()
    import click

    from ocrtet_client import OcrError

    try:
        _check_system()
        from ocrtet_cli.commands.group import ocrtet

        ocrtet(arguments, prog_name="ocrtet")
    except OcrError as error:
        click.echo(f"ocrtet: {error.detail}", err=True)
        sys.exit(1)
    except OSError as error:
        place = f": {os.fsdecode(error.filename)}" if error.filename else ""
        click.echo(f"ocrtet: {error.strerror or error}{place}", err=True)
        sys.exit(1)


def _wipe_secrets() -> None:
    """Overwrite keys and passwords in this process's command line, which every user can read.

    `sys.argv` is a copy, and keeps them.
    """
    start = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "program_invocation_name").value
    for found in _SECRET.finditer(Path("/proc/self/cmdline").read_bytes()):
        if start and ctypes.string_at(start + found.start(), len(found[0])) == found[0]:
            ctypes.memset(start + found.start(1), ord("*"), len(found[1]))


def _check_system() -> None:
    from importlib.metadata import version

    from ocrtet_client import SetupError

    if platform.system() != "Linux":
        raise SetupError(
            f"Triton runs only on Linux, and this is {platform.system()}. Use docker-compose.yml "
            "or WSL 2; to call a server from here, install only the client in clients/."
        )
    # Check before anything imports NumPy, or libraries built for NumPy 1 fail with a traceback.
    if not version("numpy").startswith("1."):
        raise SetupError(
            f"Triton 2.51 crashes with NumPy {version('numpy')}. Run: pip install 'numpy<2', "
            "or give ocrtet an environment of its own."
        )
