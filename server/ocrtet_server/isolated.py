"""Call a function in a fresh Python, which leaves this process's imports and memory as they are.

multiprocessing would import the caller's main module again, and so run a user's script twice.
"""

from __future__ import annotations

import os
import pickle
import pkgutil
import subprocess
import sys
from typing import Any

from ocrtet_client import OcrError, SetupError


def call_isolated(function: str, *arguments: Any) -> Any:
    """`function` is `module:name`. Its result, or its `OcrError` or `OSError`, comes back."""
    done = subprocess.run(
        [sys.executable, "-m", __name__, function],
        input=pickle.dumps(arguments),
        stdout=subprocess.PIPE,
        env=same_imports(),
    )
    if done.returncode:
        raise SetupError(f"{function} ended with status {done.returncode}; see the output above.")
    result = pickle.loads(done.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def same_imports() -> dict[str, str]:
    """The environment for a child Python that is to find the packages that we find."""
    folders = os.pathsep.join(filter(None, sys.path))
    return {**os.environ, "PYTHONPATH": folders, "PYTHONSAFEPATH": "1"}


def _answer() -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as reply:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not spoil the reply
        try:
            result = pkgutil.resolve_name(sys.argv[1])(*pickle.load(sys.stdin.buffer))
        except (OcrError, OSError) as error:
            result = error
        except KeyboardInterrupt:  # the caller has it too
            sys.exit(1)
        pickle.dump(result, reply)


if __name__ == "__main__":
    _answer()
