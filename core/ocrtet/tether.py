"""Tie a child's life to its parent's, so that even `kill -9` leaves nothing behind.

As a script, `python tether.py PARENT_PID COMMAND...` becomes COMMAND, tied.
"""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    die_with_parent()
    if os.getppid() == int(sys.argv[1]):  # else it died before the tie held
        os.execv(sys.argv[2], sys.argv[2:])
