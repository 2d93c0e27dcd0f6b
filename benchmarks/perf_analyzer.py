"""Triton's own perf_analyzer, against `ocr` with real images and against `resnet50`.

python benchmarks/perf_analyzer.py FOLDER [--concurrency 1:4]
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from load import split_pages
from ocrtet_server.launcher.machine import bundled_triton
from running import Running

ROOT = Path(__file__).parents[1]
HOME = ROOT / ".tools/perf_analyzer"


def install():
    """The binary ships in tritonclient 2.51, and lacks two libraries of the server's wheel."""
    if not HOME.exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps"]
        subprocess.run([*pip, "--target", HOME, "tritonclient==2.51.0"], check=True)
    libraries = bundled_triton().parents[1] / "nvidia_pytriton.libs"
    for name, pattern in (("libb64.so.0d", "libb64-*"), ("libcudart.so.12", "libcudart-*")):
        (HOME / name).unlink(missing_ok=True)
        (HOME / name).symlink_to(next(libraries.glob(pattern)))
    return HOME / "bin/perf_analyzer"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--concurrency", default="1:4", help="START:END[:STEP]")
    parser.add_argument("--weights-dir", type=Path, default=ROOT / ".weights")
    args = parser.parse_args()
    binary, images = install(), [path.read_bytes() for path in split_pages(args.folder, 1)[0][:8]]
    # A BYTES value is its length, in four little-endian bytes, and then its content.
    values = [base64.b64encode(len(x).to_bytes(4, "little") + x).decode() for x in images]
    with (
        tempfile.NamedTemporaryFile("w", suffix=".json") as data,
        Running(
            "serve", "--no-gateway", "--load=resnet50", "--weights-dir", args.weights_dir
        ) as server,
    ):
        json.dump({"data": [{"IMAGE": {"b64": value}} for value in values]}, data)
        data.flush()
        # Windows of whole passes over the pages, which differ too much for timed ones to settle.
        common = ["-i", "grpc", "-u", server.grpc, "--concurrency-range", args.concurrency]
        common += ["--measurement-mode=count_windows", "--stability-percentage=50"]
        common += [f"--measurement-request-count={len(values)}"]
        for model in (["-m", "ocr", "--input-data", data.name], ["-m", "resnet50"]):
            subprocess.run(
                [binary, *model, *common],
                env=os.environ | {"LD_LIBRARY_PATH": str(HOME)},
                check=True,
            )


if __name__ == "__main__":
    main()
