"""Give Triton arguments that never show in its command line, which every user can read.

Triton takes keys only as arguments. So each travels in an environment variable, which only the
process's owner can read, while a placeholder stands in the command line. Before Triton's first
instruction, its pointers to the two are exchanged. A placeholder is no valid argument, so Triton
cannot start unprotected if that fails.
"""

from __future__ import annotations

import os
import re
import signal
import struct
from collections.abc import Sequence
from pathlib import Path

from ocrtet_client import SetupError

_STACK = re.compile(rb"^([0-9a-f]+)-([0-9a-f]+) .*\[stack\]$", re.MULTILINE)


class SecretArguments:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.variables = {f"OCRTET_SECRET_{n}": text for n, text in enumerate(arguments)}
        self.placeholders = [f"--hidden-{n}=" for n in range(len(arguments))]

    def put_in_place(self, pid: int) -> None:
        """Wait for the child `pid` to stop itself, exchange its pointers, and let it continue."""
        if not self.variables:
            return
        # If it exits instead, WNOWAIT leaves its status for the caller, who reports its output.
        event = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if not event or event.si_code != os.CLD_STOPPED:
            return
        try:
            self._exchange_pointers(pid)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"Cannot keep Triton's keys out of its command line ({error}). Set the sysctl "
                "kernel.yama.ptrace_scope to 1 or less, or pass --triton-keys-visible if no other "
                "user can list this machine's processes."
            ) from None
        os.kill(pid, signal.SIGCONT)

    def _exchange_pointers(self, pid: int) -> None:
        if not (bounds := _STACK.search(Path(f"/proc/{pid}/maps").read_bytes())):
            raise ValueError("its stack is not listed")
        start, end = (int(bound, 16) for bound in bounds.groups())
        with Path(f"/proc/{pid}/mem").open("r+b", buffering=0) as memory:
            stack = os.pread(memory.fileno(), end - start, start)

            def address_of(prefix: str) -> int:
                return start + stack.index(f"\0{prefix}".encode()) + 1

            def redirect(old: int, new: int) -> None:
                place = start + stack.index(struct.pack("P", old))
                os.pwrite(memory.fileno(), struct.pack("P", new), place)

            for name, placeholder in zip(self.variables, self.placeholders, strict=True):
                variable, argument = address_of(f"{name}="), address_of(placeholder)
                redirect(argument, variable + len(name) + 1)
                redirect(variable, argument)  # so that no step inherits the variable
