"""One peer engine in one process. speed.py runs this inside the peer's own environment.

It takes a JSON job as its argument, says "ready" once warm, and answers each path on standard
input with a line of JSON.
"""

import json
import os
import sys
from pathlib import Path


def rapidocr_engine(job):
    from rapidocr import RapidOCR

    params = {"Global.log_level": "error"}
    params |= {f"{part}.model_path": path for part, path in job["weights"].items()}
    if job["engine"] == "rapidocrlite":
        params["Rec.rec_keys_path"] = job["alphabet"]
    else:
        from rapidocr import EngineType

        params |= {f"{part}.engine_type": EngineType(job["engine"]) for part in job["weights"]}
        params["EngineConfig.onnxruntime.intra_op_num_threads"] = job["threads"]
        params["EngineConfig.openvino.inference_num_threads"] = job["threads"]
    engine = RapidOCR(params=params)

    def read(path):
        result = engine(path)
        if not result.txts:
            return []
        pairs = zip(result.txts, result.boxes, strict=True)
        return [{"text": text, "box": [[float(v) for v in p] for p in box]} for text, box in pairs]

    return read


def faster_paddle_engine(job):
    from faster_paddle import OcrEngine

    engine = OcrEngine(model_size="small", threads=job["threads"])  # its weights are built in

    def read(path):
        found = engine.ocr(Path(path).read_bytes())["bounds"].values()
        return [
            {"text": x["text"], "box": [x["topLeftCoord"], x["bottomRightCoord"]]} for x in found
        ]

    return read


def main():
    job = json.loads(sys.argv[1])
    os.sched_setaffinity(0, job["cores"])
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a peer prints must not mix with the answers
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino.tools.ovc"] = None  # nor may a peer report usage from here
    read = (faster_paddle_engine if job["engine"] == "faster-paddle" else rapidocr_engine)(job)
    for path in job["warm_up"]:
        read(path)
    print("ready", file=answers)
    for path in sys.stdin:
        print(json.dumps(read(path.rstrip("\n"))), file=answers)


if __name__ == "__main__":
    main()
