"""A model of the library `transformers`, in this process. It has not yet run on a GPU or an NPU."""

from __future__ import annotations

import importlib
import math
import time

import torch
import transformers

from ocrtet_client import SetupError
from ocrtet_vlm.models import TOO_LONG, NoAnswer, Question, Unreachable
from ocrtet_vlm.profiles import Profile

_EMS_PER_TILE = 26  # with more text across one tile, granite-docling starts to loop
_MAX_TILES = 4  # along the longer side


class LocalModel:
    at_once = 1

    def __init__(self, name: str, profile: Profile, device: str, threads: int) -> None:
        self._profile = profile
        torch.set_num_threads(threads)
        transformers.logging.disable_progress_bar()
        try:
            if device.startswith("npu"):
                importlib.import_module("torch_npu")
            self._processor = transformers.AutoProcessor.from_pretrained(name)
            # A CPU is slow in bfloat16, and models that were trained in it overflow in float16.
            dtype = "auto" if device.startswith("cuda") else torch.float32
            model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype)
            self._model = model.to(device).eval()
        except (ImportError, OSError, ValueError, RuntimeError, AssertionError) as error:
            raise SetupError(
                f"Cannot load --vlm {name} on {device}: {error} Give the name of a model on "
                "Hugging Face, or its folder. --torch-on-cpu keeps it off an NPU."
            ) from None

    def answer(self, question: Question, seconds: float) -> str:
        started = time.monotonic()
        content = [
            {"type": "image"},
            {"type": "text", "text": question.prompt(self._profile)},
        ]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(
            text=prompt, images=[question.picture], return_tensors="pt", **self._tiling(question)
        ).to(self._model.device)
        # granite-docling's own settings switch the cache off, which is ten times as slow.
        tokens = self._model.generate(
            **inputs,
            max_new_tokens=question.max_tokens,
            max_time=seconds,
            do_sample=False,
            use_cache=True,
        )[0, inputs["input_ids"].shape[1] :]
        if len(tokens) >= question.max_tokens:
            raise NoAnswer(TOO_LONG)
        if time.monotonic() - started >= seconds:
            raise Unreachable("it took too long")
        return str(self._processor.decode(tokens[:-1]))  # the last token only marks the end

    def _tiling(self, question: Question) -> dict[str, object]:
        """Each tile costs as much as the first, so a small formula gets only one."""
        if not (tile := getattr(self._processor.image_processor, "max_image_size", None)):
            return {}
        ems = max(question.picture.size) / question.font_size
        count = min(_MAX_TILES, math.ceil(ems / _EMS_PER_TILE))
        size = {"longest_edge": count * tile["longest_edge"]}
        return {"size": size, "do_image_splitting": count > 1}
