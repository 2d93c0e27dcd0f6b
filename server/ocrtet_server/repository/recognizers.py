"""The parameters that tell the recognise step which recognisers read beside the model's own."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

from ocrtet_client import SetupError
from ocrtet_ocr.networks.offers import OFFERS, Offer
from ocrtet_ocr.networks.profiles import profile_of
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import QUICK, RECOGNIZERS, SECOND
from ocrtet_server.weights.download import impatiently
from ocrtet_server.weights.languages import (
    extra_recognizers,
    has_second_reader,
    on_demand_recognizers,
)
from ocrtet_server.weights.networks import requested_languages
from ocrtet_server.weights.on_demand import digest_of
from ocrtet_server.weights.prepare import can_run, converted_in
from ocrtet_server.weights.sources import ocr_networks

log = logging.getLogger("ocrtet")

_OWN_CHOICE = ("weights", "second_network", "quick_network", "more_recognizers")
"""A config that sets one of these gets no recogniser that --languages does not list."""


def recognizer_parameters(
    given: Mapping[str, str], config: WeightsConfig, runtime: str, folder_of: Callable[[str], Path]
) -> dict[str, str]:
    """For v4's second reader, ppocr-v6-fast's tiny one, and the other languages.

    `given` are the config's own parameters. `folder_of` prepares a network for the step.
    """
    converted = converted_in(config).networks
    quick = [QUICK] * (QUICK in (converted if "recognizer" in converted else ocr_networks(config)))
    is_open = not any(name in given for name in _OWN_CHOICE)
    second = _second_reader(config, runtime, folder_of) if is_open else {}
    names = [x for x in extra_recognizers(config) if not (second and x == SECOND)]
    if requested_languages(config).everything:
        names = [name for name in names if can_run(name, runtime, config)]
    later = on_demand_recognizers(config, names + [SECOND] * bool(second)) if is_open else []
    offers = {name: _offer(name, config, runtime) for name in later}
    parameters = {
        "more_recognizers": ",".join(names),
        "on_demand_recognizers": OFFERS.dump_json(offers).decode() if offers else "",
        "quick_network": "".join(quick),
        **{f"{name}_weights": str(folder_of(name)) for name in names + quick},
        **second,
    }
    return {name: value for name, value in parameters.items() if value}


def _second_reader(
    config: WeightsConfig, runtime: str, folder_of: Callable[[str], Path]
) -> dict[str, str]:
    """Its parameters. If it cannot be had, v4 reads alone."""
    if not has_second_reader(config):
        return {}
    try:
        if not can_run(SECOND, runtime, config):
            raise SetupError(_not_converted(SECOND))
        with impatiently():
            return {"second_network": SECOND, f"{SECOND}_weights": str(folder_of(SECOND))}
    except (SetupError, OSError) as error:
        log.warning(
            "PP-OCRv4 reads alone until the next start, without PP-OCRv6 to check it, so accents "
            "and currency signs may be lost. %s",
            error,
        )
        return {}


def _offer(name: str, config: WeightsConfig, runtime: str) -> Offer:
    extra, entry = RECOGNIZERS[name], converted_in(config).networks.get(name)
    return Offer(
        model=extra.model,
        profile=profile_of(entry) if entry else extra.profile,
        sha256=digest_of(name, config),
        problem="" if can_run(name, runtime, config) else _not_converted(name),
    )


def _not_converted(name: str) -> str:
    return (
        f"The recogniser {RECOGNIZERS[name].model} has not been converted for the NPU. "
        "Run `ocrtet convert` again for the server's --weights-dir, and restart the server."
    )
