"""Kill a child process when its parent dies, so that even `kill -9` leaves nothing behind.

`die_with_parent` does that for one process. For a whole process group, run this file as a script:
`python parent_death.py PIPE stopped|running COMMAND...` executes COMMAND, whose group is killed
when the parent's end of that pipe closes. With `stopped`, COMMAND waits for SIGCONT before its
first instruction. COMMAND ignores SIGCHLD, so that its children leave no zombies.
"""

import ctypes
import fcntl
import os
import select
import signal
import sys

_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _signal_group_on_close(reading_end: int, number: int) -> None:
    """The kernel sends the signal, as long as some member of the group has the reading end open."""
    os.set_inheritable(reading_end, True)
    fcntl.fcntl(reading_end, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(reading_end, fcntl.F_SETSIG, number)
    fcntl.fcntl(reading_end, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    _, pipe, state, *command = sys.argv
    _signal_group_on_close(int(pipe), signal.SIGKILL)
    if not select.select([int(pipe)], [], [], 0)[0]:  # otherwise the parent has died already
        if state == "stopped":
            _signal_group_on_close(os.pipe()[0], signal.SIGSTOP)  # `exec` closes the other end
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.execv(command[0], command)
