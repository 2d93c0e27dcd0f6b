"""Runs when a step's Python starts, from a copy in the run folder. The launcher never imports it.

Some packages, OpenCV among them, resolve the run folder's links and import from the real path.
With an ASCII locale, Python 3.12 cannot load an extension from a non-ASCII path, so this hook maps
such paths back to the links.
"""

import os
import pkgutil
import signal
import sys
from pathlib import Path
from typing import Any


def _through_link(entry: str) -> Any:
    if not entry.isascii():
        for link in Path(sys.prefix).with_name("links").iterdir():
            if Path(entry).is_relative_to(target := link.resolve()):
                return pkgutil.get_importer(os.fspath(link / Path(entry).relative_to(target)))
    raise ImportError


sys.path_hooks.insert(0, _through_link)
# Triton ignores this signal, and a step that inherited that would never learn how a child ended.
if signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
