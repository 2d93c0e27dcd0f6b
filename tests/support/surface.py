"""What programs can see of ocrtet, as JSON. Run this file to print it."""

import dataclasses
import importlib
import inspect
import json
import re
from pathlib import Path

import click
from google.protobuf import text_format
from pydantic import BaseModel
from tritonclient.grpc.model_config_pb2 import ModelConfig

import ocrtet
import ocrtet_client
from ocrtet_cli.commands.group import ocrtet as commands

ROOT = Path(ocrtet.__file__).parents[2]
NAMES = [
    *(f"ocrtet:{name}" for name in ocrtet.__all__),
    *(f"ocrtet_client:{name}" for name in (*ocrtet_client.__all__, "GrpcClient", "AsyncGrpcClient")),
    # The steps that a shipped or generated model.py imports.
    *(f"ocrtet_ocr.steps:{name}" for name in ("Preprocess", "Detect", "Recognize", "Postprocess")),
    "ocrtet_ocr.paddlex_step:PaddleXLine",
    "ocrtet_classify:Classify",
    "ocrtet_classify.steps:Classify",
    "ocrtet_classify.steps:ResNet50",
    "ocrtet.model_step:ModelStep",
    # The stages, and what it takes to call them.
    "ocrtet_ocr.detect:detect_lines",
    "ocrtet_ocr.recognize:recognize_lines",
    "ocrtet_ocr.page:build_page",
    "ocrtet_ocr.recognize:DetectedPage",
    "ocrtet_ocr.recognize:Reader",
    *(f"ocrtet_ocr.lines:{name}" for name in ("Settings", "Recognized", "RecognizedLine")),
]  # fmt: skip


def find(name):
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


def parameters(function):
    """Each as [name, kind, default], with no default where it is required."""
    return [
        [p.name, p.kind.name, *([] if p.default is p.empty else [repr(p.default)])]
        for p in inspect.signature(function).parameters.values()
    ]


def python_object(thing):
    if inspect.isfunction(thing):
        return {"parameters": parameters(thing)}
    if not inspect.isclass(thing) or not thing.__module__.startswith("ocrtet"):
        return {}
    ours = [base for base in thing.__mro__ if base.__module__.startswith("ocrtet")]
    names = {name for base in ours for name in vars(base) if not re.match("_|model_", name)}
    facts = {
        "bases": {base.__name__: True for base in ours},
        "members": {name: python_object(_member(thing, name)) for name in sorted(names)},
    }
    if issubclass(thing, BaseModel):
        return facts | {"fields": {name: _field(x) for name, x in thing.model_fields.items()}}
    if issubclass(thing, Exception):
        return facts | {"code": thing.code, "status": thing.http_status}
    if dataclasses.is_dataclass(thing) or not getattr(thing, "_is_protocol", False):
        return facts | {"parameters": parameters(thing)}
    return facts


def _member(owner, name):
    member = inspect.getattr_static(owner, name)
    return getattr(member, "__func__", member)


def _field(field):
    return "required" if field.is_required() else repr(field.get_default(call_default_factory=True))


def flags(command):
    return {
        spelling: {
            "variable": option.envvar,
            "default": repr(option.to_info_dict()["default"]),
            "required": option.required,
            "switch": option.is_flag,
            "repeats": option.multiple,
            "choices": dict.fromkeys(getattr(option.type, "choices", ()), True),
        }
        for option in command.params
        if isinstance(option, click.Option)
        for spelling in option.opts + option.secondary_opts
    }


def routes(openapi):
    def option(schema):
        limits = {
            name: value for name, value in schema.items() if name not in ("description", "title")
        }
        return limits | {"enum": dict.fromkeys(schema.get("enum", ()), True)}

    return {
        f"{method.upper()} {path}": {p["name"]: option(p["schema"]) for p in route.get("parameters", ())}
        for path, methods in openapi["paths"].items()
        for method, route in methods.items()
    }  # fmt: skip


def tensors(path):
    config = text_format.Parse(path.read_text(), ModelConfig())
    return {
        side: {t.name: [t.data_type, list(t.dims)] for t in getattr(config, side)}
        for side in ("input", "output")
    } | {"required": sorted(t.name for t in config.input if not t.optional)}


def surface(openapi):
    return {
        "python": {name: python_object(find(name)) for name in NAMES},
        "flags": {name: flags(command) for name, command in commands.commands.items()},
        "routes": routes(openapi),
        "tensors": {p.parent.name: tensors(p) for p in sorted(ROOT.glob("model_repo*/*/*.pbtxt"))},
    }


if __name__ == "__main__":
    from running import Running

    with Running("serve") as server:
        print(json.dumps(surface(server.client.get("/openapi.json").json())))
