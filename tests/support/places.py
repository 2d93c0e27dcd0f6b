"""Where the tests find things, and how they skip without them."""

import importlib.util
import os
import subprocess
from pathlib import Path

import pytest

from running import OCRTET

ROOT = Path(__file__).parents[2]
WEIGHTS, TOOLS, FAKES = ROOT / ".weights", ROOT / ".tools", ROOT / "tests/fakes"
SHARED = ROOT.parent / "shared"


def need(present, what):
    """Skip, saying so. CI installs everything, so there a missing thing is a failure."""
    if not present:
        (pytest.fail if os.environ.get("TESTS_NEED_EVERYTHING") else pytest.skip)(f"needs {what}")
    return present


def need_package(name):
    need(importlib.util.find_spec(name), f"{name}: run `make extras`")
    return importlib.import_module(name)


def need_fonts():
    """Those that the drawn pages choose from. Gives DejaVu Sans, which has many scripts."""
    found = {path.name: path for path in Path("/usr/share/fonts").rglob("*.tt[fc]")}
    wanted = {
        "DejaVuSans.ttf",
        "LiberationSerif-Regular.ttf",
        "wqy-microhei.ttc",
        "NotoSans-Regular.ttf",
    }
    need(wanted <= found.keys(), "the font packages that .ci/run lists")
    return found["DejaVuSans.ttf"]


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs the evaluation data ../shared/{path}")
    return SHARED / path


def language_weights(folder):
    """Fill a folder with links to the usual weights, and to the rebuilt ones for other scripts."""
    for file in (*WEIGHTS.glob("*.onnx"), *shared("weights").glob("*.onnx")):
        (folder / file.name).symlink_to(file)
    return folder


def tool(name):
    need((TOOLS / name).exists(), f"{name}: run `make extras`")
    return TOOLS / name


def python_path(*folders):
    """A value for PYTHONPATH that puts these folders before any that it has already."""
    return ":".join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))


def ocrtet(*arguments, env=None, command=OCRTET, **more):
    """Run a command to its end. Whatever happens, the user must see no traceback."""
    done = subprocess.run(
        [*map(str, command), *map(str, arguments)],
        capture_output=True,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        timeout=300,
        **{"text": True, **more},
    )
    assert "Traceback" not in str(done.stderr), done.stderr
    return done
