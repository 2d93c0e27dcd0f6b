"""`ocrtet.read`: a private server in a child process, for a script to call.

A child leaves the script's signals, threads and event loop alone, so this works in a notebook too.
"""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
import threading
from typing import Any

from ocrtet_client import Client, Document, Options, SetupError
from ocrtet_client.sources import Source, bytes_of
from ocrtet_server.config import EngineConfig, from_environment
from ocrtet_server.isolated import same_imports

_servers: dict[str, LocalServer] = {}
_starting = threading.Lock()


class LocalServer:
    """Takes the flags of `ocrtet serve` as keywords. It ends on `close`, or when we do."""

    def __init__(self, **settings: Any) -> None:
        config = from_environment(EngineConfig, **settings)
        self._owner = os.getpid()
        # In a session of its own, so that Ctrl-C at a Python prompt does not end it.
        self._process = subprocess.Popen(
            [sys.executable, "-m", "ocrtet_server.launcher.private"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=same_imports(),
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(config.model_dump_json().encode() + b"\n")
            self._process.stdin.flush()
            reply = json.loads(self._process.stdout.readline() or "{}")
            if "url" not in reply:
                raise SetupError(reply.get("error", "The server did not start; see its output."))
        except BaseException:
            self._end()
            raise
        self.client = Client(reply["url"], api_key=reply["key"])

    @property
    def is_usable(self) -> bool:
        """A forked child must not share its parent's connections."""
        return os.getpid() == self._owner and self._process.poll() is None

    def close(self) -> None:
        if os.getpid() == self._owner:
            self.client.close()
            self._end()

    def __enter__(self) -> LocalServer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _end(self) -> None:
        with self._process:
            self._process.terminate()


def read(source: Source, options: Options | None = None, **keywords: Any) -> Document:
    """One server is kept for each set of flags."""
    data = bytes_of(source)  # a wrong path fails before the wait for a server
    settings = {name: keywords.pop(name) for name in EngineConfig.model_fields if name in keywords}
    language = keywords.get("language") or (options or Options()).language
    config = from_environment(EngineConfig, **settings).with_language(language)
    key, settings["languages"] = config.model_dump_json(), config.languages
    with _starting:
        if key not in _servers or not _servers[key].is_usable:
            _servers[key] = LocalServer(**settings)
            atexit.register(_servers[key].close)
    return _servers[key].client.read(data, options, **keywords)
