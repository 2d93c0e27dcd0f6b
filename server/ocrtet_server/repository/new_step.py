"""Write a step from a template, and wire it into a copy of the ensemble."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from tritonclient.grpc.model_config_pb2 import TYPE_STRING, TYPE_UINT8, ModelConfig

from ocrtet_client import SetupError
from ocrtet_server.repository.models import BUILT_IN, CONFIG, EXTRA, model_folders, read_model
from ocrtet_server.repository.writing import (
    check_free,
    check_name,
    config_text,
    rename_tensor,
    write_files,
)

_TEMPLATES = Path(__file__).with_name("templates")
_PAGE = {"data_type": TYPE_UINT8, "dims": [-1, -1, 3]}
_JSON = {"data_type": TYPE_STRING, "dims": [1]}

_TEST = '''"""Needs no server. Run it with pytest, or with plain python."""

import runpy
from pathlib import Path

{imports}

MyStep = runpy.run_path(str(Path(__file__).parent / "1" / "model.py"))["MyStep"]


def test_my_step():
{body}


if __name__ == "__main__":
    test_my_step()
'''
_TESTS = {
    "beside": (
        "import numpy as np\n\nfrom ocrtet import read_json",
        """    outputs = MyStep().run({"PAGE": np.full((1, 20, 30, 3), 255, np.uint8)})
    assert read_json(outputs["MY_OUTPUT"]) == {"brightness": 1.0}""",
    ),
    "page": (
        "import numpy as np",
        """    faded = np.full((1, 20, 30, 3), 200, np.uint8)
    faded[0, 5] = 120
    page = MyStep().run({"PAGE": faded})["NEW_PAGE"]
    assert (page.shape, page.min(), page.max()) == (faded.shape, 0, 255)""",
    ),
    "result": (
        "from ocrtet import json_tensor, read_json",
        """    page = {"lines": [{"text": "Hi", "words": [{"text": "Hi"}]}], "extras": {}}
    outputs = MyStep().run({"RESULT": json_tensor(page)})
    assert read_json(outputs["NEW_RESULT"])["extras"] == {"my_step": {"words": 1}}""",
    ),
}


def write_step(name: str, repository: Path, at: str, ensemble_name: str) -> list[Path]:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise SetupError(
            f"{name!r} cannot name a step; use an ASCII letter, then letters, digits or _."
        )
    check_free(repository, name)
    check_name(ensemble_name)
    known = model_folders([EXTRA, BUILT_IN, *([repository] if repository.is_dir() else [])])
    if name in known or name == ensemble_name:
        raise SetupError(f"A model {name} exists already; choose another name.")
    base = read_model(known.get(ensemble_name, known["ocr"]))
    ensemble, word = base.config, name.replace("-", "_")
    ensemble.name = ensemble_name
    step = _wire(ensemble, name, word.upper(), at)

    def named(template: str) -> str:
        names = {
            "MyStep": word.title().replace("_", "") + "Step",
            "MY_OUTPUT": word.upper(),
            "my_step": word.lower(),
        }
        return re.sub("|".join(names), lambda found: names[found[0]], template)

    imports, body = _TESTS[at]
    files = {
        "1/model.py": named((_TEMPLATES / f"{at}.py").read_text()),
        CONFIG: config_text(step),
        f"test_{word}.py": named(_TEST.format(imports=imports, body=body)),
    }
    wired: dict[str, str | bytes] = {CONFIG: config_text(ensemble)}
    if base.name == ensemble_name and not base.built_in and b"#" in base.path.read_bytes():
        wired[f"{CONFIG}.before-{name}"] = base.path.read_bytes()  # rewriting drops the comments
    return write_files(repository / name, files) + write_files(repository / ensemble_name, wired)


def _wire(ensemble: Any, name: str, tensor: str, at: str) -> Any:
    """Add the step to the ensemble, and return the step's own config.

    `at` is `beside` for a step with an output of its own, `page` for one that changes the page
    before detection, and `result` for one that changes the result.
    """
    steps = ensemble.ensemble_scheduling.step
    taken = {tensor.name for tensor in ensemble.input}
    taken |= {shared for step in steps for shared in step.output_map.values()}
    source, declared = ("RESULT", _JSON) if at == "result" else ("PAGE", _PAGE)
    made = {"beside": "", "page": "PAGE_AFTER_", "result": "RESULT_BEFORE_"}[at] + tensor
    if source not in taken or made in taken:
        fault = f"has a tensor {made} already" if made in taken else f"has no tensor {source}"
        raise SetupError(
            f"The ensemble {ensemble.name} {fault}; choose another name or --ensemble."
        )
    config = ModelConfig(name=name, backend="python", max_batch_size=4)
    config.dynamic_batching.SetInParent()
    config.input.add(name=source, allow_ragged_batch=at != "result", **declared)
    if at == "beside":
        for owner in (config, ensemble):
            owner.output.add(name=made, **_JSON)
        maps = {source: source}, {made: made}
    elif at == "page":
        config.output.add(name="NEW_PAGE", **declared)
        readers = [s for s in steps if s.model_name in ("ocr_detect", "ocr_recognize")]
        if not readers:
            raise SetupError(
                f"The ensemble {ensemble.name} has no ocr_detect to change the page for."
            )
        maps = {source: readers[0].input_map["PAGE"]}, {"NEW_PAGE": made}
        for reader in readers:
            reader.input_map["PAGE"] = made
    else:
        config.output.add(name="NEW_RESULT", **declared)
        for mapping in (m for step in steps for m in (step.input_map, step.output_map)):
            rename_tensor(mapping, source, made)
        maps = {source: made}, {"NEW_RESULT": source}
    steps.add(model_name=name, model_version=-1, input_map=maps[0], output_map=maps[1])
    return config
