"""Call a function in a new Python process, so that its imports and memory do not stay in this one.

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
    """`function` is `module:name`. Return its result, or raise its `OcrError` or `OSError`."""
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
    """An environment in which a child Python imports the same packages as this one."""
    folders = os.pathsep.join(filter(None, sys.path))
    return {**os.environ, "PYTHONPATH": folders, "PYTHONSAFEPATH": "1"}


def _answer() -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as reply:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # keep prints out of the reply
        try:
            result = pkgutil.resolve_name(sys.argv[1])(*pickle.load(sys.stdin.buffer))
        except (OcrError, OSError) as error:
            result = error
        except KeyboardInterrupt:  # the caller gets it too, and reports it
            sys.exit(1)
        pickle.dump(result, reply)


if __name__ == "__main__":
    _answer()
