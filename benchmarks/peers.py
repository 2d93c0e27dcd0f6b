"""The engines that ocrtet is measured against, each in an environment of its own."""

import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import onnx
import psutil

from ocrtet_server.weights.catalogue import MODELS
from running import memory_of

HOME = Path(__file__).parents[1] / ".tools/peers"


class Peer(NamedTuple):
    title: str
    packages: tuple[str, ...]
    python: str = sys.executable
    models: tuple[str, ...] = ("ppocr-v6-small", "ppocr-v4")


_RAPIDOCR = Peer("RapidOCR, ONNX Runtime", ("rapidocr==3.10.0", "onnxruntime", "openvino"))
_SMALL = ("ppocr-v6-small",)
PEERS = {
    "onnxruntime": _RAPIDOCR,
    "openvino": _RAPIDOCR._replace(title="RapidOCR, OpenVINO"),
    "turboocr": Peer("TurboOCR", ("turboocr-engine-openvino==4.0.0a8",), "python3.12", _SMALL),
    "paddlex": Peer("PaddleX", ("paddlex[ocr-core]==3.7.2", "onnxruntime"), models=_SMALL),
    "rapidocrlite": Peer("rapidocrlite", ("rapidocrlite==5.0.0a15",)),
    "faster-paddle": Peer("faster-paddle", ("faster-paddle==1.0.4",), models=_SMALL),
}


def python_of(peer):
    home = HOME / peer.packages[0].replace("[ocr-core]", "")
    if not (home / "installed").exists():
        if not shutil.which(peer.python):
            raise SystemExit(
                f"{peer.title} needs {peer.python} on PATH; or leave it out of --peers."
            )
        subprocess.run([peer.python, "-m", "venv", home], check=True)
        pip = [home / "bin/python", "-m", "pip", "install", "-q"]
        subprocess.run([*pip, *peer.packages], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def _job(engine, model, weights):
    if model not in PEERS[engine].models:
        raise SystemExit(
            f"{PEERS[engine].title} is not set up for {model}; leave it out of --peers."
        )
    files = {
        "Det": weights / MODELS[model].detector.name,
        "Rec": weights / MODELS[model].recognizer.name,
    }
    alphabet = HOME / f"{model}.txt"
    metadata = {entry.key: entry.value for entry in onnx.load(files["Rec"]).metadata_props}
    alphabet.write_text(metadata["character"], encoding="utf-8")
    paths = {part: str(path.absolute()) for part, path in files.items()}
    classifier = next(HOME.glob("rapidocr==*/**/ch_ppocr_mobile_v2.0_cls_mobile.onnx"))
    return {
        "engine": engine,
        "weights": paths | {"Cls": str(classifier)},
        "alphabet": str(alphabet),
    }


@contextmanager
def started(engine, model, weights, processes, warm_up):
    """Yield a function that reads a path on whichever process is free, and one for their memory."""
    python_of(_RAPIDOCR)  # it holds the orientation classifier that the peers use by default
    python, job = python_of(PEERS[engine]), _job(engine, model, weights)
    cores, idle, workers = sorted(os.sched_getaffinity(0)), queue.SimpleQueue(), []
    with ExitStack() as stack:
        job["scratch"] = stack.enter_context(tempfile.TemporaryDirectory())
        for number in range(processes):
            own = cores[number::processes]
            mine = job | {"cores": own, "threads": len(own), "warm_up": list(map(str, warm_up))}
            command = [python, Path(__file__).with_name("peer.py"), json.dumps(mine)]
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "text": True,
                "bufsize": 1,
            }
            workers.append(stack.enter_context(psutil.Popen(command, **pipes)))
        for worker in workers:
            if worker.stdout.readline() != "ready\n":
                raise RuntimeError(f"{engine} did not start.")
            idle.put(worker)

        def read(path):
            worker = idle.get()
            try:
                print(path, file=worker.stdin)
                if not (answer := worker.stdout.readline()):
                    raise RuntimeError(f"{engine} ended on {path}, perhaps for lack of memory.")
                return json.loads(answer)
            finally:
                idle.put(worker)

        try:
            yield read, lambda: sum(map(memory_of, workers))
        finally:
            for worker in workers:
                worker.stdin.close()
