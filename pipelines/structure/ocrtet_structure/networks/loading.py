"""Open each table network when a page first needs it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ocrtet import Array, Network, StepContext, open_named_network
from ocrtet.weights.on_demand import OnDemand, open_on_demand
from ocrtet.weights.opening import find_entry
from ocrtet_client import SetupError
from ocrtet_structure.layout import TableNetworks
from ocrtet_structure.networks import slanet, table_transformer

_DETECTOR, _SLANET, _STRUCTURE = "table_detector", "slanet", "table_structure"
_TITLES = {
    _DETECTOR: "Table Transformer's detector, which finds tables,",
    _SLANET: "SLANet, which finds a table's cells,",
    _STRUCTURE: "Table Transformer's structure network, which finds a table's cells,",
}


class _Opened(NamedTuple):
    network: Network
    predict: Callable[[Array], Any]


class TableNetworkLoader:
    """Holds the networks that a step's parameter `networks` lists."""

    def __init__(self, context: StepContext) -> None:
        names = context.parameters.get("networks", "").replace(",", " ").split()
        for name in set(names) - _TITLES.keys():
            raise SetupError(f"Unknown table network {name!r}; choose from {', '.join(_TITLES)}.")
        self._networks = {
            name: OnDemand(
                title, partial(open_on_demand, title, context, name, partial(_open, name))
            )
            for name, title in _TITLES.items()
            if name in names
        }

    def load_all(self) -> None:
        for network in self._networks.values():
            network.get()

    def for_page(self, problems: set[str]) -> TableNetworks:
        """A network that cannot be had predicts nothing, and adds the reason to `problems`."""

        def predict(name: str, image: Array) -> Any:
            if opened := self._networks[name].get():
                return opened.predict(image)
            problems.add(self._networks[name].problem)
            return None

        return TableNetworks(
            detector=partial(predict, _DETECTOR) if _DETECTOR in self._networks else None,
            grid_readers=[partial(predict, name) for name in self._networks if name != _DETECTOR],
        )

    def close(self) -> None:
        for opened in filter(None, (network.value for network in self._networks.values())):
            opened.network.close()


def _open(name: str, context: StepContext) -> _Opened:
    network, _ = open_named_network(context, name=name)
    if name == _SLANET:
        path, _ = find_entry(context, name)
        with np.load(path.with_name(slanet.DECODER_FILE)) as file:
            return _Opened(network, partial(slanet.read_grid, network=network, decoder=dict(file)))
    if name == _DETECTOR:
        return _Opened(network, partial(table_transformer.detect_tables, network=network))
    return _Opened(network, partial(table_transformer.read_grid, network=network))
