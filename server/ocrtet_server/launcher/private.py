"""The child process behind `LocalServer`.

It reads its settings from standard input, prints its address and key, and serves until standard
input closes, which it does even when the parent is killed.
"""

from __future__ import annotations

import asyncio
import json
import logging
import sys
from contextlib import suppress

from ocrtet_client import OcrError
from ocrtet_gateway.logs import configure_logging
from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.service import with_private_server


async def _serve(url: str, key: str) -> None:
    print(json.dumps({"url": url, "key": key}), flush=True)
    parent_gone = asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin, parent_gone.set)
    await parent_gone.wait()


def _main() -> None:
    configure_logging(level=logging.WARNING)
    try:
        with_private_server(EngineConfig.model_validate_json(sys.stdin.buffer.readline()), _serve)
    except (OcrError, OSError) as error:
        print(json.dumps({"error": str(error)}), flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _main()
