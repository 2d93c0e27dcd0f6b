"""Read crops of text from any number of pages, in batches of the recogniser's gears."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from ocrtet import Array, Network, StepContext, open_named_network, report_progress, run_in_gears
from ocrtet.network import batch_gears
from ocrtet.providers import provider
from ocrtet.system.caching import cached_property
from ocrtet_document.text.languages import Language
from ocrtet_ocr.geometry import heights, lengths, rectangle, slice_quad
from ocrtet_ocr.networks.gears import COLUMN_WIDTH
from ocrtet_ocr.networks.profiles import LINE_HEIGHT, Profile, profile_of
from ocrtet_ocr.readings import COLUMN, Reading
from ocrtet_ocr.recognize.engine.crops import crop_line, paper_gaps
from ocrtet_ocr.recognize.engine.ctc import decode
from ocrtet_ocr.recognize.engine.windows import Window, join_windows, plan_windows
from ocrtet_ocr.views import Filter

_FULL = 0.75  # a batch any emptier is split into smaller ones, if there are such gears
_JOB = 2000  # about the pixels of width that a thread takes at a time
_PADDING = 128  # zero after normalisation, as in training


@dataclass(frozen=True, eq=False)
class LineCrop:
    """A part of an image to be read as one line."""

    image: Array
    quad: Array
    width_scale: float = 1.0
    characters: str | None = None
    height: int = LINE_HEIGHT
    filters: tuple[Filter, ...] = ()

    @classmethod
    def of_image(cls, image: Array, characters: str | None = None) -> LineCrop:
        return cls(image, rectangle(0, 0, *image.shape[1::-1]), characters=characters)

    @cached_property
    def aspect(self) -> float:
        return float(lengths(self.quad)) / max(1.0, float(heights(self.quad)))

    @property
    def natural_width(self) -> int:
        """Its width at the recogniser's full height."""
        return max(1, round(LINE_HEIGHT * self.aspect))


@dataclass(slots=True)
class _Piece:
    """One window of a crop, and the network's output for it."""

    crop: LineCrop
    window: Window
    line_width: int
    columns: Array


class Reader:
    """A recogniser with its alphabet and profile. `model` names it in the results.

    `quick` is another recogniser, with a smaller alphabet, that gives each line its first reading.
    """

    def __init__(
        self,
        recognizer: Network,
        alphabet: Sequence[str],
        threads: int = 1,
        profile: Profile | None = None,
        model: str = "",
        quick: Reader | None = None,
    ) -> None:
        self.model, self.quick = model, quick
        self.heights = {gear[1] for gear in recognizer.gears}
        # A compiled network takes only the heights that it was compiled for.
        self.profile = (profile or Profile()).model_copy(update={"heights": tuple(self.heights)})
        self._recognizer = recognizer
        self.alphabet, self.letters = alphabet, frozenset(alphabet)
        self._widths = sorted({gear[2] for gear in recognizer.gears})
        self._pool = ThreadPoolExecutor(threads)
        self._most_queued = 3 * threads
        self._mask = lru_cache(maxsize=16)(self._make_mask)

    @classmethod
    def open(cls, context: StepContext | None = None, name: str | None = None) -> Reader:
        """By default, the recogniser that a step's config names, or else the model's own.

        With no arguments it has the second reader that a server would give it.
        """
        context = context or StepContext({} if name else provider("recognizers")({}))
        parameters = {} if name else context.parameters
        own = name or parameters.get("network", "recognizer")
        if second := parameters.get("second_network"):
            first, reader = cls.open(context, own), cls.open(context, second)
            reader.quick, reader.model = first, f"{first.model}, {reader.model}"
            return reader
        quick = cls.open(context, x) if (x := parameters.get("quick_network")) else None
        threads = context.placement.threads
        recognizer, entry = open_named_network(context, streams=threads, name=own)
        return cls(recognizer, entry.labels, threads, profile_of(entry), entry.model, quick)

    def read(self, crops: Sequence[LineCrop]) -> list[Reading]:
        lines = {crop: self._pieces(crop) for crop in crops}
        unread = {crop: len(line) for crop, line in lines.items()}
        jobs = self._jobs([piece for line in lines.values() for piece in line])
        readings = {}
        # Each line is decoded while the network is busy with the next ones.
        for job in self._run_jobs(jobs):
            for piece in chain(*job):
                unread[piece.crop] -= 1
                if not unread[piece.crop]:
                    readings[piece.crop] = self._decode(lines[piece.crop])
        return [readings[crop] for crop in crops]

    def is_available(self) -> bool:
        """Whether it can read. One that is loaded on demand is fetched and loaded by this call."""
        return True

    @property
    def problem(self) -> str:
        """Why it is not available, with the remedy."""
        return ""

    def reads(self, language: Language) -> bool:
        return language.is_read_with(self.profile.scripts, self.letters)

    @property
    def is_multilingual(self) -> bool:
        """Whether it is made for Latin text, as opposed to a single other script."""
        return "Latn" in (self.profile.scripts or ["Latn"])

    def warm_up(self) -> None:
        if self.quick:
            self.quick.warm_up()
        self.read([LineCrop.of_image(np.zeros((LINE_HEIGHT, self._widths[0], 3), np.uint8))])

    def close(self) -> None:
        if self.quick:
            self.quick.close()
        self._pool.shutdown()
        self._recognizer.close()

    def _pieces(self, crop: LineCrop) -> list[_Piece]:
        report_progress()
        windows = plan_windows(crop.natural_width, crop.width_scale, self._widths)
        width = windows[-1].start + windows[-1].width
        return [_Piece(crop, w, width, np.empty(w.gear // COLUMN_WIDTH, COLUMN)) for w in windows]

    def _jobs(self, pieces: list[_Piece]) -> Iterator[list[list[_Piece]]]:
        """A thread takes a few batches of one width, since each change of shape costs it time."""
        by_gear = defaultdict(list)
        for piece in pieces:
            by_gear[piece.window.gear, piece.crop.height].append(piece)
        # The slowest first, so that the threads end together.
        for (width, height), alike in sorted(by_gear.items(), reverse=True):
            sizes = batch_gears(self._recognizer, (height, width, 3))
            batches, count = list(_batches(alike, sizes)), -(-_JOB // (width * sizes[-1]))
            yield from (batches[n : n + count] for n in range(0, len(batches), count))

    def _run_jobs(self, jobs: Iterator[list[list[_Piece]]]) -> Iterator[list[list[_Piece]]]:
        """Yield each job when it is done.

        Only a few are queued at a time, so that the threads are soon free for another page.
        """
        queued: deque[tuple[list[list[_Piece]], Future[None]]] = deque()
        while True:
            report_progress()
            for job in islice(jobs, self._most_queued - len(queued)):
                queued.append((job, self._pool.submit(self._run_all, job)))
            if not queued:
                return
            job, running = queued.popleft()
            running.result()
            yield job

    def _run_all(self, batches: list[list[_Piece]]) -> None:
        for batch in batches:
            self._run(batch)

    def _run(self, batch: list[_Piece]) -> None:
        height = batch[0].crop.height
        pixels = np.full((len(batch), height, batch[0].window.gear, 3), _PADDING, np.uint8)
        for row, piece in zip(pixels, batch, strict=True):
            start, width = piece.window.start, piece.window.width
            ends = start / piece.line_width, (start + width) / piece.line_width
            image, quad = piece.crop.image, slice_quad(piece.crop.quad, *ends)
            line = crop_line(image, quad, width, height, self.profile.soften_edges)
            for apply in piece.crop.filters:
                line = apply(line)
            row[:, :width] = line
        masks = np.stack([self._mask(piece.crop.characters) for piece in batch])
        best, confidence, latin = run_in_gears(self._recognizer, pixels, masks)
        for index, piece in enumerate(batch):
            piece.columns["best"] = best[index]
            piece.columns["confidence"] = confidence[index]
            piece.columns["latin"] = latin[index]
            piece.columns["gap"] = paper_gaps(pixels[index])

    def _decode(self, line: list[_Piece]) -> Reading:
        columns = join_windows([p.window for p in line], [p.columns for p in line])
        length = line[0].line_width / COLUMN_WIDTH
        height = length * LINE_HEIGHT / line[0].crop.natural_width
        return decode(columns, self.alphabet, length, height, self.profile.infer_spaces)

    def _make_mask(self, characters: str | None) -> Array:
        allowed = set(self.alphabet if characters is None else characters)
        return np.array([True, *(letter in allowed for letter in self.alphabet), True], np.uint8)


def _batches(pieces: list[_Piece], sizes: Sequence[int]) -> Iterator[list[_Piece]]:
    start = 0
    while start < len(pieces):
        size = max((n for n in sizes if _FULL * n <= len(pieces) - start), default=sizes[0])
        yield pieces[start : start + size]
        start += size
