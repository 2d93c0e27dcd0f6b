"""What the author of an ensemble step needs: `Step`, `Network` and a few tensor helpers.

It also exports `read`, with which a script reads a file without starting a server itself.
"""

from ocrtet.adapter import triton_model
from ocrtet.network import Network, Placement, Shape, run_in_gears
from ocrtet.providers import read
from ocrtet.runtimes import open_network
from ocrtet.step import Step, StepContext
from ocrtet.system.watchdog import report_progress
from ocrtet.tensors import Array, Tensors, bytes_tensor, json_tensor, read_bytes, read_json
from ocrtet.weights.manifest import Entry
from ocrtet.weights.opening import open_named_network
from ocrtet.weights.registry import HubFile, NetworkSpec, Source, register_network
from ocrtet_client.errors import BadInput, OcrError

__all__ = [
    "Array",
    "BadInput",
    "Entry",
    "HubFile",
    "Network",
    "NetworkSpec",
    "OcrError",
    "Placement",
    "Shape",
    "Source",
    "Step",
    "StepContext",
    "Tensors",
    "bytes_tensor",
    "json_tensor",
    "open_named_network",
    "open_network",
    "read",
    "read_bytes",
    "read_json",
    "register_network",
    "report_progress",
    "run_in_gears",
    "triton_model",
]
