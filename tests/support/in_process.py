"""Run the `ocrtet` command in the test's own process, which saves the seconds of its imports."""

import logging
import signal
from contextlib import ExitStack
from types import SimpleNamespace

from click.testing import CliRunner

from ocrtet_cli.main import main

_ENTRY_POINT = SimpleNamespace(name="ocrtet", main=lambda args, **_: main(args))


def run_ocrtet(*arguments, env=None, input=None):
    """Return click's `Result`. An error that would show the user a traceback fails the test."""
    root = logging.getLogger()
    with ExitStack() as undo:  # commands set up logging and block signals for the whole process
        undo.callback(setattr, root, "handlers", root.handlers)
        for ours in map(logging.getLogger, ("ocrtet", "ocrtet_client")):
            undo.callback(ours.setLevel, ours.level)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        root.handlers = []
        runner = CliRunner(env={name: str(value) for name, value in (env or {}).items()})
        done = runner.invoke(_ENTRY_POINT, list(map(str, arguments)), input, catch_exceptions=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done
