"""Run ATC, which is CANN's model compiler, and ask npu-smi which chip to compile for."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from ocrtet import Shape
from ocrtet.runtimes.devices.ascend import access_fault, device_count
from ocrtet.runtimes.gear_modes import geared_axes, mode_for, shapes_for_gear
from ocrtet.system.files import plain_temporary_root, replacing
from ocrtet_client import SetupError
from ocrtet_server.repository.signatures import TensorSpec

SOURCE_CANN = "source /usr/local/Ascend/ascend-toolkit/set_env.sh"
_CANN_HOMES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")
_CHIP_ROW = re.compile(r"^\|\s*\d+\s+(?:Ascend)?(\d{3}[A-Za-z][\w-]*|\d{3})\s+\|", re.MULTILINE)


def find_soc() -> str:
    """The chip's name for ATC: `Ascend`, followed by the Name column of `npu-smi info`."""
    remedy = "name the chip with --soc, as in --soc Ascend310P3"
    try:
        table = subprocess.run(["npu-smi", "info"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        raise SetupError(f"npu-smi does not run here; {remedy}.") from None
    # The table of processes below has rows of numbers too.
    chips = sorted(set(_CHIP_ROW.findall(table.stdout.partition("Process")[0])))
    if not chips:
        output = " ".join((table.stdout + table.stderr).split())[-300:]
        raise SetupError(f"npu-smi shows no chip, and says {output!r}; {access_fault() or remedy}.")
    if len(chips) > 1:
        raise SetupError(f"npu-smi shows {' and '.join(chips)}; {remedy}.")
    return f"Ascend{chips[0]}"


def gear_table(inputs: Sequence[TensorSpec], gears: Sequence[Shape]) -> tuple[str, list[str]]:
    """ATC's --input_shape, with -1 on each axis that varies, and each gear's sizes for the -1s."""
    axes = geared_axes(gears)
    declared = [spec.shape for spec in inputs]
    if any(len(gear) != len(declared[0]) for gear in gears) or any(
        shapes_for_gear(declared[:1], gear)[0] != gear for gear in gears
    ):
        raise SetupError(f"The gears do not fit {inputs[0].name}, which is {list(declared[0])}.")
    shapes = [
        [-1 if size < 0 and axis in axes else filled[axis] for axis, size in enumerate(shape)]
        for shape, filled in zip(declared, shapes_for_gear(declared, gears[0]), strict=True)
    ]
    text = ";".join(
        f"{s.name}:{','.join(map(str, shape))}" for s, shape in zip(inputs, shapes, strict=True)
    )
    rows = [
        ",".join(str(gear[axis]) for shape in shapes for axis, size in enumerate(shape) if size < 0)
        for gear in gears
    ]
    return text, rows


def atc_command(
    inputs: Sequence[TensorSpec], gears: Sequence[Shape], soc: str, precision: str
) -> list[str]:
    """A command that compiles `model.onnx` in the working folder."""
    if not re.fullmatch(r"Ascend[\w-]+", soc):
        raise SetupError(f"--soc is Ascend and the Name that npu-smi shows, not {soc!r}.")
    shapes, rows = gear_table(inputs, gears)
    geared = {
        "static": [],  # ATC refuses a list of one gear
        "dymbatch": [f"--dynamic_batch_size={','.join(str(gear[0]) for gear in gears)}"],
        "dymhw": [f"--dynamic_image_size={';'.join(f'{gear[2]},{gear[3]}' for gear in gears)}"],
        "dymdims": ["--input_format=ND", f"--dynamic_dims={';'.join(rows)}"],
    }
    return [
        "atc",
        "--framework=5",
        "--model=model.onnx",
        "--output=model",
        f"--soc_version={soc}",
        f"--input_shape={shapes}",
        *geared[mode_for(gears)],
        f"--precision_mode_v2={precision}",
        "--log=error",
    ]


def compile_om(
    command: Sequence[str], graph: Path, target: Path, label: str, advice: str = ""
) -> None:
    """ATC is strict about paths and leaves files behind, so it runs in a temporary folder."""
    if not (atc := shutil.which("atc")):
        raise SetupError(f"atc is not on PATH. Install the CANN toolkit, then: {SOURCE_CANN}")
    log = target.with_suffix(".log")
    log.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=plain_temporary_root()) as scratch:
        shutil.copyfile(graph, Path(scratch, "model.onnx"))
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, cwd=scratch, env=_environment(Path(atc)), stdout=output, stderr=output
            )
            status = _wait_with_clock(process, label)
        built = next(Path(scratch).glob("model*.om"), None)  # or model_linux_aarch64.om
        if status or not built:
            tail = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
            raise SetupError(
                f"atc failed on {target.name}. The end of {log}:\n{tail}\n{advice}".strip()
            )
        with replacing(target) as partial:
            shutil.copyfile(built, partial)


def _environment(atc: Path) -> dict[str, str]:
    """With no card there is no driver, and ATC needs CANN's stub libraries from devlib."""
    homes = [*map(Path, filter(None, map(os.environ.get, _CANN_HOMES))), *atc.resolve().parents]
    folders = (home / f"{platform.machine()}-linux/devlib" for home in homes)
    if device_count() or not (devlib := next(filter(Path.is_dir, folders), None)):
        return dict(os.environ)
    libraries = filter(None, (os.environ.get("LD_LIBRARY_PATH"), str(devlib)))
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(libraries)}


def _wait_with_clock(process: subprocess.Popen[bytes], label: str) -> int:
    with process, tqdm(desc=label, bar_format="{desc}: {elapsed}", disable=None) as clock:
        while True:
            try:
                return process.wait(timeout=1)
            except subprocess.TimeoutExpired:
                clock.refresh()
