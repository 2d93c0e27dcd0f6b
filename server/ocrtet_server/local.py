"""`ocrtet.read`: a private server in a child process, for a script to call.

A child leaves the script's signals, threads and event loop alone, so this works in a notebook too.
The child runs this file. It reads its settings from standard input, prints its address and key,
and serves until standard input closes, which happens even if the parent is killed.
"""

from __future__ import annotations

import asyncio
import atexit
import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from ocrtet_client import Client, Document, OcrError, Options, SetupError
from ocrtet_client.sources import Source, bytes_of
from ocrtet_server.config import EngineConfig, from_environment
from ocrtet_server.isolated import same_imports

_servers: dict[str, LocalServer] = {}
_starting = threading.Lock()


class LocalServer:
    """Takes the flags of `ocrtet serve` as keywords. It ends on `close` or with this program."""

    def __init__(self, **settings: Any) -> None:
        config = from_environment(EngineConfig, **settings)
        self._owner = os.getpid()
        # In a session of its own, so that Ctrl-C at a Python prompt does not end it.
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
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
    """Implements `ocrtet.read`. One server is kept for each set of flags."""
    data = bytes_of(source)  # a wrong path fails before the wait for a server
    settings = {name: keywords.pop(name) for name in EngineConfig.model_fields if name in keywords}
    language = keywords.get("language") or (options or Options()).language
    config = from_environment(EngineConfig, **settings)
    if config.languages:  # without a list, one server reads every language
        config = config.with_language(language)
    key, settings["languages"] = config.model_dump_json(), config.languages
    with _starting:
        if key not in _servers or not _servers[key].is_usable:
            _servers[key] = LocalServer(**settings)
            atexit.register(_servers[key].close)
    return _servers[key].client.read(data, options, **keywords)


async def _announce_and_wait(url: str, key: str) -> None:
    print(json.dumps({"url": url, "key": key}), flush=True)
    parent_gone = asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin, parent_gone.set)
    await parent_gone.wait()


def _serve_parent() -> None:
    # Imported here, so that the user's script does not load the gateway.
    from ocrtet_gateway.logs import configure_logging
    from ocrtet_server.launcher.service import with_private_server

    configure_logging(level=logging.WARNING)
    try:
        config = EngineConfig.model_validate_json(sys.stdin.buffer.readline())
        with_private_server(config, _announce_and_wait)
    except (OcrError, OSError) as error:
        print(json.dumps({"error": str(error)}), flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve_parent()
