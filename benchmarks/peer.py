"""One peer engine in one process. speed.py runs this inside the peer's own environment.

It takes a JSON job as its argument, says "ready" once warm, and answers each path on standard
input with a line of JSON.
"""

import json
import os
import sys
import tempfile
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
        return [{"text": text, "box": _points(box)} for text, box in pairs]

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


def turboocr_engine(job):
    from turboocr_engine import OCR

    folder = Path(tempfile.mkdtemp(dir=job["scratch"]))
    (folder / "det_small.onnx").symlink_to(job["weights"]["Det"])
    (folder / "rec_small.onnx").symlink_to(job["weights"]["Rec"])
    (folder / "keys.txt").symlink_to(job["alphabet"])
    engine = OCR("small", "openvino", models_dir=str(folder), device="CPU", allow_download=False)

    def read(path):
        return [{"text": x.text, "box": _points(x.box)} for x in engine.read(path).lines]

    return read


def paddlex_engine(job):
    """Its OCR pipeline with the settings that it ships, less the models for turned pages."""
    os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"
    import yaml
    from paddlex import create_pipeline
    from paddlex.inference.pipelines import load_pipeline_config

    config = load_pipeline_config("OCR")
    config["use_doc_preprocessor"] = config["use_textline_orientation"] = False
    letters = Path(job["alphabet"]).read_text("utf-8").removesuffix("\n").split("\n")
    normalize = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225], "order": "hwc"}
    modules = {
        "TextDetection": (
            "Det",
            [{"DetResizeForTest": None}, {"NormalizeImage": normalize}, {"ToCHWImage": None}],
            {"name": "DBPostProcess"},
        ),
        "TextRecognition": (
            "Rec",
            [{"RecResizeImg": {"image_shape": [3, 48, 320]}}],
            {"name": "CTCLabelDecode", "character_dict": letters},
        ),
    }
    for module, (part, before, after) in modules.items():
        folder, name = Path(tempfile.mkdtemp(dir=job["scratch"])), f"PP-OCRv6_small_{part.lower()}"
        decode = {"DecodeImage": {"img_mode": "BGR", "channel_first": False}}
        export = {
            "Global": {"model_name": name},
            "PreProcess": {"transform_ops": [decode, *before]},
            "PostProcess": after,
        }
        (folder / "inference.onnx").symlink_to(job["weights"][part])
        (folder / "inference.yml").write_text(yaml.safe_dump(export))
        config["SubModules"][module] |= {"model_name": name, "model_dir": str(folder)}
    threads = {"intra_op_num_threads": job["threads"]}
    engine = create_pipeline(
        config=config, device="cpu", engine="onnxruntime", engine_config=threads
    )

    def read(path):
        (result,) = engine.predict(path)
        pairs = zip(result["rec_texts"], result["rec_polys"], strict=True)
        return [{"text": text, "box": _points(box)} for text, box in pairs]

    return read


def _points(box):
    return [[float(value) for value in point] for point in box]


ENGINES = {
    "faster-paddle": faster_paddle_engine,
    "turboocr": turboocr_engine,
    "paddlex": paddlex_engine,
}


def main():
    job = json.loads(sys.argv[1])
    os.sched_setaffinity(0, job["cores"])
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a peer prints must not mix with the answers
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino.tools.ovc"] = None  # nor may a peer report usage from here
    read = ENGINES.get(job["engine"], rapidocr_engine)(job)
    for path in job["warm_up"]:
        read(path)
    print("ready", file=answers)
    for path in sys.stdin:
        print(json.dumps(read(path.rstrip("\n"))), file=answers)


if __name__ == "__main__":
    main()
