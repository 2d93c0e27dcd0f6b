"""The time of /extract against that of Markdown, on the same files in one run.

python benchmarks/fields.py FOLDER
"""

from __future__ import annotations

import sys
import time
from pathlib import Path

from running import Running

_WAYS = {"Markdown": ("/ocr", {"format": "markdown"}), "Fields": ("/extract", {})}


def main(folder: Path) -> None:
    files = sorted(x for x in folder.rglob("*") if x.suffix in (".jpg", ".png", ".pdf"))
    seconds = dict.fromkeys(_WAYS, 0.0)
    with Running("serve", "--load", "ocr_structure") as server:
        for number, file in enumerate([files[0], *files]):
            for name, (path, query) in _WAYS.items():
                start = time.perf_counter()
                server.post(file.read_bytes(), path, **query).raise_for_status()
                seconds[name] += (time.perf_counter() - start) * bool(number)  # the first warms up
    for name, spent in seconds.items():
        print(f"{name}: {spent / len(files):.2f} s a file, {spent / seconds['Markdown']:.2f} times")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
