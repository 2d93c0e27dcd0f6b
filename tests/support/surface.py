"""What programs can see of ocrtet, as JSON. Run this file in a release to print what to pin."""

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
    "ocrtet_structure.steps:Layout",
    "ocrtet_structure.steps:Tables",
    "ocrtet_classify:Classify",
    "ocrtet_classify.steps:Classify",
    "ocrtet_classify.steps:ResNet50",
    "ocrtet.model_step:ModelStep",
    "ocrtet_server.local:LocalServer",
    # The stages, and the types that they take.
    "ocrtet_ocr.pipeline:read_page",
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
        [p.name, p.kind.name, *([] if p.default is p.empty else [_default(p.default)])]
        for p in inspect.signature(function).parameters.values()
    ]


def _default(value):
    """A default that names one of our own functions may follow that function when it moves."""
    return re.sub(r"^'ocrtet[\w.]*:", "'...:", repr(value))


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


def error_codes(error=ocrtet_client.OcrError):
    codes = {error.code: error.http_status} if error.__module__.startswith("ocrtet") else {}
    for subclass in error.__subclasses__():
        codes = error_codes(subclass) | codes
    return codes


def python_names():
    return {name: python_object(find(name)) for name in NAMES}


def all_flags():
    return {name: flags(command) for name, command in commands.commands.items()}


def all_tensors():
    return {path.parent.name: tensors(path) for path in sorted(ROOT.glob("model_repo*/*/*.pbtxt"))}


def all_routes(server):
    return routes(server.client.get("/openapi.json").json())


def metrics(server):
    return dict(re.findall(r"^# TYPE (ocrtet_\w+)(?<!_created) (\w+)", server.client.get("/metrics").text, re.MULTILINE))  # fmt: skip


def only_documented(python):
    """Without the members that the manual does not show, and the base classes that are private."""
    pages = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`.*?`", pages))))
    public = {name.partition(":")[2] for name in NAMES}
    for name, facts in python.items():
        if "members" in facts:
            if name.endswith(":Reader"):
                kept = {"open", "close", "warm_up"}
            elif name.startswith(("ocrtet:", "ocrtet_client:", "ocrtet_server.")):
                kept = shown | {"close"}
            else:  # Step's own methods are pinned with Step
                kept = set()
            facts["members"] = {key: x for key, x in facts["members"].items() if key in kept}
            facts["bases"] = {key: x for key, x in facts["bases"].items() if key in public}
    return python


def as_json(parts):
    """With one line for each entry, so that a diff can be read."""

    def lines(entries):
        return ",\n".join(f"  {json.dumps(name)}: {json.dumps(x)}" for name, x in entries.items())

    return "{\n" + ",\n".join(f'"{part}": {{\n{lines(x)}\n}}' for part, x in parts.items()) + "\n}"


if __name__ == "__main__":
    from running import Running

    with Running("serve") as server:
        parts = {
            "python": only_documented(python_names()),
            "errors": dict(sorted(error_codes().items())),
            "flags": all_flags(),
            "tensors": all_tensors(),
            "routes": all_routes(server),
            "metrics": metrics(server),
        }
    print(as_json(parts))
