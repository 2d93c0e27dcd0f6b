"""Recognisers that are fetched and loaded only when a page needs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ocrtet import StepContext
from ocrtet.weights.on_demand import OnDemand, open_on_demand
from ocrtet_client import SetupError, Unavailable
from ocrtet_document.text.languages import Language
from ocrtet_ocr.language.tags import WITHOUT_RECOGNIZER
from ocrtet_ocr.networks.offers import OFFERS, Offer
from ocrtet_ocr.networks.profiles import Profile
from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.engine.reader import LineCrop, Reader


class OnDemandReader(Reader):
    """Its `model` and `profile`, and the languages that it reads, are known without its weights.

    Anything else loads them. Nothing tells whether they are loaded already, so a page reads the
    same whichever pages came before it.
    """

    def __init__(self, model: str, profile: Profile, open: Callable[[], Reader]) -> None:
        self.model, self.profile, self.quick = model, profile, None
        self._reader = OnDemand(_title(model), open)

    def is_available(self) -> bool:
        return self._reader.get() is not None

    @property
    def problem(self) -> str:
        return self._reader.problem

    def reads(self, language: Language) -> bool:
        return language.script in self.profile.scripts and language.tag not in WITHOUT_RECOGNIZER

    def read(self, crops: Sequence[LineCrop]) -> list[Reading]:
        return self._loaded().read(crops)

    def warm_up(self) -> None:
        pass

    def close(self) -> None:
        if self._reader.value:
            self._reader.value.close()

    def __getattr__(self, name: str) -> Any:
        """The loaded reader's other attributes, such as its alphabet."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._loaded(), name)

    def _loaded(self) -> Reader:
        if reader := self._reader.get():
            return reader
        raise Unavailable(self.problem)


def other_readers(context: StepContext) -> list[Reader]:
    """The recognisers beside the model's own that a step's parameters name."""
    names = context.parameters.get("more_recognizers", "").replace(",", " ").split()
    offers = OFFERS.validate_json(context.parameters.get("on_demand_recognizers", "{}"))
    return [
        *(Reader.open(context, name) for name in names),
        *(
            OnDemandReader(offer.model, offer.profile, partial(_open, context, name, offer))
            for name, offer in offers.items()
        ),
    ]


def _open(context: StepContext, name: str, offer: Offer) -> Reader:
    if offer.problem:
        raise SetupError(offer.problem)
    return open_on_demand(_title(offer.model), context, name, partial(Reader.open, name=name))


def _title(model: str) -> str:
    return f"The recogniser {model}"
