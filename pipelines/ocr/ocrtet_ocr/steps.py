"""The four members of the `ocr` ensemble. Each carries tensors to and from one stage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocrtet import Step, Tensors, bytes_tensor, open_named_network, read_bytes
from ocrtet.providers import provider
from ocrtet_client import Options, TooManyLines
from ocrtet_client.limits import MAX_LINES, MAX_PIXELS, MAX_UPLOAD_BYTES, check_bytes
from ocrtet_document.text.english import commonness
from ocrtet_ocr.geometry import aspects
from ocrtet_ocr.lines import Recognized, RecognizedLine, Settings

# In line heights, summed over a page's lines.
_POOLED_LENGTHS = (500, 4000)  # the most of a short page, and of a full one
_COST_OF_A_LINE = 10

# Each step is a process of its own, so each imports its stage in `load`, and pays only for that.


def _settings(inputs: Tensors) -> Settings:
    return Settings.model_validate_json(read_bytes(inputs["SETTINGS"]))


class Preprocess(Step):
    """IMAGE and OPTIONS to PAGE and SETTINGS."""

    takes_turns = True

    def load(self) -> None:
        from ocrtet_ocr.preprocess import check_shared_memory, decode_page

        self._decode, self._check_shared_memory = decode_page, check_shared_memory
        self._max_pixels = int(self.context.parameters.get("max_pixels", MAX_PIXELS))
        self._max_bytes = int(self.context.parameters.get("max_image_bytes", MAX_UPLOAD_BYTES))
        self._shared_memory = int(self.context.parameters.get("shared_memory_bytes", 0))

    def warm_up(self) -> None:
        self._decode(b"P5 1 1 255 \0", Options())

    def run(self, inputs: Tensors) -> Tensors:
        options = Options.parse(read_bytes(inputs["OPTIONS"]) if "OPTIONS" in inputs else {})
        data = read_bytes(inputs["IMAGE"])
        # A page that the gateway rendered is uncompressed, and the pixel limit bounds it.
        if not data.startswith((b"P5", b"P6")):
            check_bytes(len(data), self._max_bytes)
        if self._shared_memory:
            self._check_shared_memory(data, self._shared_memory, self._max_pixels)
        pixels, settings = self._decode(data, options, self._max_pixels)
        return {"PAGE": pixels[None], "SETTINGS": bytes_tensor(settings.model_dump_json())}


class Detect(Step):
    """PAGE and SETTINGS to QUADS."""

    takes_turns = True

    def load(self) -> None:
        from ocrtet_ocr.detect import detect_lines

        self._detect = detect_lines
        self._detector, _ = open_named_network(self.context)
        self._max_lines = int(self.context.parameters.get("max_lines", MAX_LINES))

    def warm_up(self) -> None:
        self._detector.run(np.zeros(self._detector.gears[0], np.uint8))

    def run(self, inputs: Tensors) -> Tensors:
        settings = _settings(inputs)
        quads = self._detect(inputs["PAGE"][0], self._detector, settings.options, settings.pdf_text)
        if len(quads) > self._max_lines:
            raise TooManyLines(
                f"The page has {len(quads):,} lines, over the limit of {self._max_lines:,} "
                "(--max-lines); cut it into parts."
            )
        return {"QUADS": quads[None]}

    def close(self) -> None:
        self._detector.close()


class Recognize(Step):
    """PAGE, QUADS and SETTINGS to LINES. The lines of pages of like size are pooled."""

    takes_turns = True

    def load(self) -> None:
        from ocrtet_ocr import recognize
        from ocrtet_ocr.recognize.engine.on_demand import other_readers

        self._stage = recognize
        given = self.context.parameters
        # A stock tritonserver has no launcher to fill in the weights and the further recognisers.
        is_in_triton = self.context.folder.name.isdecimal()
        if is_in_triton and given.get("network") == "recognizer" and "weights" not in given:
            parameters = {**provider("recognizers")(given), **given}
            self.context = replace(self.context, parameters=parameters)
        self._reader = recognize.Reader.open(self.context)
        self._keeps_rejected_text = self.context.parameters.get("rejected_text") == "true"
        self._others = other_readers(self.context)
        # While one page's readings are being weighed, another's lines keep the networks busy.
        self.requests_at_once = min(2, self.context.placement.threads)

    def warm_up(self) -> None:
        for reader in (self._reader, *self._others):
            reader.warm_up()
        commonness("")  # reads the list

    def batch_key(self, inputs: Tensors) -> int | None:
        """A long page fills the network's batches by itself, and others must not wait for it."""
        shapes = aspects(inputs["QUADS"][0])
        length = np.maximum(shapes, 1 / shapes).sum() + _COST_OF_A_LINE * len(shapes)
        # Pooled pages weigh their readings at the same time, which would leave cores idle.
        limits = _POOLED_LENGTHS[:1] if self.requests_at_once > 1 else _POOLED_LENGTHS
        return next((most for most in limits if length <= most), None)

    def run(self, inputs: Tensors) -> Tensors:
        return self.run_batch([inputs])[0]

    def run_batch(self, batch: Sequence[Tensors]) -> Sequence[Tensors]:
        pages = [
            self._stage.DetectedPage(
                x["PAGE"][0], x["QUADS"][0], settings.options, settings.pdf_text
            )
            for x, settings in zip(batch, map(_settings, batch), strict=True)
        ]
        results = self._stage.recognize_lines(pages, self._reader, self._others)
        if not self._keeps_rejected_text:
            # A step that masks `lines` knows nothing of these, and would pass their text on.
            for result in results:
                result.rejected = [
                    RecognizedLine(quad=line.quad, text="", confidence=line.confidence)
                    for line in result.rejected
                ]
        return [{"LINES": bytes_tensor(result.model_dump_json())} for result in results]

    def close(self) -> None:
        for reader in (self._reader, *self._others):
            reader.close()


class Postprocess(Step):
    """LINES and SETTINGS to RESULT."""

    takes_turns = True

    def load(self) -> None:
        from ocrtet_ocr.page import build_page

        self._build = build_page

    def warm_up(self) -> None:
        self._build(Recognized(), Settings(options=Options(), width=1, height=1))

    def run(self, inputs: Tensors) -> Tensors:
        recognized = Recognized.model_validate_json(read_bytes(inputs["LINES"]))
        page = self._build(recognized, _settings(inputs))
        return {"RESULT": bytes_tensor(page.model_dump_json())}
