"""Hash everything that affects a prepared graph, so that no version number needs bumping."""

from __future__ import annotations

import ast
import hashlib
import importlib.util
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ocrtet.system.files import sha256_of
from ocrtet.weights.registry import NetworkSpec, Source
from ocrtet_client import SetupError

_LIBRARIES = ("numpy", "onnx")
_OUR_PACKAGES = ("ocrtet", "ocrtet_document", "ocrtet_ocr", "ocrtet_classify", "ocrtet_structure")


def cache_key(spec: NetworkSpec, source: Source) -> str:
    code = code_behind(spec.build.partition(":")[0])
    tables = sorted({table for path in code for table in path.parent.glob("*.npz")})
    facts = [
        spec.build,
        spec.gears,
        replace(source, path=Path(), more=()),  # moving the files must not change the key
        *map(sha256_of, (source.path, *source.more)),
        *map(sha256_of, (*code, *tables)),
        *map(version, _LIBRARIES),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


@cache
def code_behind(builder: str) -> list[Path]:
    """List the module's file, and all that it imports from its package or ours, transitively."""
    packages = (builder.partition(".")[0], *_OUR_PACKAGES)
    files: dict[str, Path | None] = {}
    pending = [builder]
    while pending:
        name = pending.pop()
        if name not in files and name.partition(".")[0] in packages:
            files[name] = path = _file_of(name)
            pending += _imports(path, name) if path else []
    if not files[builder]:
        raise SetupError(f"There is no module {builder} to build a network; install its package.")
    return [path for _, path in sorted(files.items()) if path]


def _file_of(module: str) -> Path | None:
    """Find a module's file without importing it, which would load onnx into the server."""
    top, *rest = module.split(".")
    spec = importlib.util.find_spec(top)
    if not (spec and spec.origin):
        return None
    if not rest:
        return Path(spec.origin)
    place = Path(spec.origin).parent.joinpath(*rest)
    return next((x for x in (place.with_suffix(".py"), place / "__init__.py") if x.is_file()), None)


def _imports(path: Path, module: str) -> Iterator[str]:
    """Yield the dotted names that a file imports. Some are functions or classes, not modules."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
