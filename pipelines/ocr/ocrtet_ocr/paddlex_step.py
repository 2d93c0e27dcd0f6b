"""`ocr_npu`: one line of text through PaddleX, with the tensors of Ascend's Triton article."""

from __future__ import annotations

import json
import os
from pathlib import Path

import numpy as np

from ocrtet import Array, BadInput, Step, Tensors, read_bytes
from ocrtet.weights.opening import find_entry
from ocrtet_client import SetupError
from ocrtet_client.limits import MAX_PIXELS, MAX_UPLOAD_BYTES, check_bytes
from ocrtet_document.images.decoding import decode_image

_LONGEST_PATH = 4096


class PaddleXLine(Step):
    """Parameters: `network`, or your own PaddleX `model_dir` and `model_name`.

    `image_folder` is the only place from which callers may name a file instead of sending it.
    """

    def load(self) -> None:
        os.environ.setdefault("PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK", "True")  # probes no hub
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        try:
            from paddlex import create_model
        except ImportError as error:
            raise SetupError(f"ocr_npu needs the extra `paddlex` installed ({error}).") from None
        parameters, placement = self.context.parameters, self.context.placement
        engine: dict[str, object] = {"device": "cpu", "engine": "onnxruntime"}
        if placement.runtime == "om":
            engine = {
                "device": f"npu:{placement.device or 0}",
                "use_hpip": True,
                "hpi_config": {"auto_config": False, "backend": "om"},
                "input_shape": [3, 48, 320],
            }
        folder = parameters.get("model_dir") or str(find_entry(self.context)[0].parent)
        self._model = create_model(
            model_name=parameters.get("model_name", "PP-OCRv4_mobile_rec"),
            model_dir=folder,
            **engine,
        )

    def warm_up(self) -> None:
        self._predict(np.zeros((48, 320, 3), np.uint8))

    def run(self, inputs: Tensors) -> Tensors:
        data = read_bytes(inputs["INPUT_IMAGE"])
        if data.startswith(b"/") and len(data) < _LONGEST_PATH:
            data = self._read_file(data)
        limit = int(self.context.parameters.get("max_pixels", MAX_PIXELS))
        text, score = self._predict(decode_image(data, limit).pixels)
        reply = json.dumps([[[[text, str(score)]]]], ensure_ascii=False)
        return {"OUTPUT_JSON": np.array([reply.encode()], dtype=object)}

    def _predict(self, pixels: Array) -> tuple[str, float]:
        (result,) = self._model.predict(np.ascontiguousarray(pixels[..., ::-1]))
        return result["rec_text"], float(result["rec_score"])

    def _read_file(self, name: bytes) -> bytes:
        folder = self.context.parameters.get("image_folder")
        if not folder:
            raise BadInput("Send the image's bytes; file paths need the server's --image-folder.")
        path = Path(os.fsdecode(os.path.realpath(name.replace(b"\0", b"?"))))
        # One answer for outside and absent, so that callers learn nothing of other files.
        if not (
            path.is_relative_to(Path(folder).resolve())
            and os.access(path, os.R_OK)
            and path.is_file()
        ):
            raise BadInput("There is no such file in the server's --image-folder.")
        check_bytes(path.stat().st_size, MAX_UPLOAD_BYTES)
        return path.read_bytes()
