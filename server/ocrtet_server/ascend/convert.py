"""`ocrtet convert`: write a folder of OM files, or of models for the npu_ge backend."""

from __future__ import annotations

import hashlib
import logging
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from ocrtet.runtimes.gear_modes import mode_for
from ocrtet.system.files import sha256_of, write_atomically
from ocrtet.weights.manifest import FILE_NAME, Entry, Manifest
from ocrtet_client import SetupError
from ocrtet_server.ascend import ge
from ocrtet_server.ascend.atc import atc_command, compile_om, find_soc
from ocrtet_server.ascend.float_input import take_floats, uint8_inputs
from ocrtet_server.config import WeightsConfig
from ocrtet_server.repository.signatures import load_onnx, onnx_signature
from ocrtet_server.weights.prepare import prepared

log = logging.getLogger("ocrtet")

_UINT8_ADVICE = "This graph takes uint8, which some ATCs refuse. If so, add --float-input."


def convert_to_om(
    names: Sequence[str],
    weights: WeightsConfig,
    out: Path,
    soc: str | None,
    precision: str,
    dry_run: bool,
    float_input: bool = False,
) -> None:
    manifest = _manifest_of(out)
    soc = soc or _soc_for(manifest)
    if precision == "origin" and soc.startswith("Ascend310"):
        log.warning(
            "%s convolves only in fp16, so `origin` will fail or be slow; "
            "use --precision cube_fp16in_fp32out.",
            soc,
        )
    for number, name in enumerate(names, 1):
        graph, entry = _for_npu(name, weights, float_input)
        model = load_onnx(graph)
        command = atc_command(onnx_signature(model).inputs, entry.gears, soc, precision)
        if dry_run:
            print(f"# {name}, with {graph} as model.onnx\n{shlex.join(command)}")
            continue
        target = (out / entry.file).with_suffix(".om")
        facts = repr([sha256_of(graph), entry.labels, command])
        entry.recipe, entry.soc = hashlib.sha256(facts.encode()).hexdigest(), soc
        label, former = f"[{number}/{len(names)}] {name}", manifest.networks.get(name)
        if former and former.recipe == entry.recipe and target.exists():
            log.info("%s is already built.", label)
            continue
        log.info("%s: compiling %d gears for %s.", label, len(entry.gears), soc)
        compile_om(command, graph, target, label, _UINT8_ADVICE if uint8_inputs(model) else "")
        # The graph stays beside its OM file, as the reference that `ocrtet doctor` compares with.
        write_atomically(out / entry.file, graph.read_bytes())
        _copy_companions(name, weights, target.parent)
        entry.om_mode = mode_for(entry.gears)
        entry.file = str(target.relative_to(out))
        manifest.networks[name] = entry
        manifest.write(out)
    if not dry_run:
        log.info("Done. Next: ocrtet doctor --weights-dir %s", shlex.quote(str(out)))


def convert_to_ge(
    names: Sequence[str],
    weights: WeightsConfig,
    out: Path,
    devices: str,
    precision: str,
    float_input: bool = False,
) -> None:
    """The backend compiles as it loads, so this only writes graphs and configs."""
    manifest = _manifest_of(out)
    if manifest.socs or "paddlex_recognizer" in names:
        raise SetupError("npu_ge needs an --out without OM files, and has no paddlex_recognizer.")
    for name in names:
        graph, entry = _for_npu(name, weights, float_input)
        folder = out / "repository" / f"{name}_ge"
        shutil.rmtree(folder, ignore_errors=True)
        settings = {"device_ids": devices, ge.PRECISION: precision}
        ge.write_model(folder, graph, onnx_signature(load_onnx(graph)), 0, entry.gears, settings)
        write_atomically(out / entry.file, graph.read_bytes())
        _copy_companions(name, weights, (out / entry.file).parent)
        manifest.networks[name] = entry
    manifest.write(out)
    log.info("Done. Serve it with --runtime triton --weights-dir %s", shlex.quote(str(out)))


def _copy_companions(name: str, weights: WeightsConfig, folder: Path) -> None:
    """Copy what a step reads beside the graph: a config, or the weights of a decoder."""
    for file in prepared(name, weights).iterdir():
        if file.suffix in (".yml", ".npz"):
            write_atomically(folder / file.name, file.read_bytes())


def _soc_for(manifest: Manifest) -> str:
    """This machine's chip, or else the folder's: npu-smi fails while a container has the card."""
    try:
        return find_soc()
    except SetupError:
        known = manifest.socs
        if len(known) != 1:
            raise
    log.info("npu-smi names no chip, so keeping the folder's, %s.", soc := known.pop())
    return soc


def _for_npu(name: str, weights: WeightsConfig, float_input: bool) -> tuple[Path, Entry]:
    """The graph to compile, and the entry that it is to have in the converted folder."""
    folder = prepared(name, weights)
    own = Manifest.read(folder).networks[name]
    entry = own.for_accelerator()
    graph, entry.file = folder / entry.file, own.file
    if not entry.gears:
        raise SetupError(f"An NPU needs static shapes; register the network {name} with gears.")
    if float_input and uint8_inputs(model := load_onnx(graph)):
        take_floats(model)
        graph, entry.float_input = folder.with_name(f"{folder.name}-float.onnx"), True
        write_atomically(graph, model.SerializeToString())
    return graph, entry


def _manifest_of(out: Path) -> Manifest:
    return Manifest.read(out) if (out / FILE_NAME).exists() else Manifest()
