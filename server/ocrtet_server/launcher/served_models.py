"""The run folder's model repository, a tuned copy of the built-in and the user's models."""

from __future__ import annotations

import asyncio
import logging
import os
import shutil
from pathlib import Path

import httpx

from ocrtet_client import SetupError
from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.endpoints import Endpoints
from ocrtet_server.launcher.run_folder import RunFolder
from ocrtet_server.repository.fingerprint import add_fingerprint
from ocrtet_server.repository.models import Model, in_dependency_order
from ocrtet_server.repository.structure import models_to_serve
from ocrtet_server.repository.tuning import Tuner

log = logging.getLogger("ocrtet")

_Snapshot = tuple[object, ...]


class ServedModels:
    def __init__(self, config: EngineConfig, run: RunFolder) -> None:
        if config.runtime == "triton" and config.weights_dir:
            # `ocrtet convert --backend npu_ge` leaves its models beside the manifest.
            converted = [path for path in [config.weights_dir / "repository"] if path.is_dir()]
            config = config.model_copy(update={"repository": converted + config.repository})
        self._config, self._run = config, run
        self._snapshots: dict[str, _Snapshot] = {}
        self._stateful: set[str] = set()
        self._tuner = Tuner(config, run.alias)
        for model in self._tune_changed(models_to_serve(config)):
            run.copy_model(model, run.repository / model.name)
            self._snapshots[model.name] = _snapshot(model)

    async def reload(self, endpoints: Endpoints) -> None:
        async with self._control(endpoints) as triton:
            try:
                models = await asyncio.to_thread(models_to_serve, self._config)
                changed = await asyncio.to_thread(self._tune_changed, models)
                for model in changed:
                    await self._load(model, triton)
                for name in self._snapshots.keys() - models.keys():
                    await triton.post(f"/{name}/unload")
                    shutil.rmtree(self._run.repository / name)
                    del self._snapshots[name]
            except (SetupError, OSError, httpx.HTTPError) as error:
                log.error("Reload failed, and what was loaded goes on serving: %s", error)
            else:
                log.info("Reloaded: %s.", ", ".join(model.name for model in changed) or "no change")

    async def reload_step(self, script: Path, endpoints: Endpoints) -> None:
        """Give a step new processes. Triton loads a model again only if a file has changed."""
        os.utime(script.parent)
        async with self._control(endpoints) as triton:
            await _ask_to_load(triton, script.parents[1].name)

    def keeps_state(self, name: str) -> bool:
        """Whether the model holds sequences between requests, which a reload would lose."""
        return name in self._stateful

    def _control(self, endpoints: Endpoints) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=f"http://{endpoints.address('http')}/v2/repository/models",
            headers={"admin": endpoints.admin_key},
            timeout=self._config.start_timeout,
            trust_env=False,
            verify=False,  # it is plain HTTP, and loading the trust store takes time
        )

    def _tune_changed(self, models: dict[str, Model]) -> list[Model]:
        """The new and changed models, tuned, with each step before the ensembles that call it."""
        ordered = in_dependency_order(models)
        changed = [
            model for model in ordered if self._snapshots.get(model.name) != _snapshot(model)
        ]
        self._stateful = {x.name for x in ordered if x.config.HasField("sequence_batching")}
        for model in changed:
            self._tuner.tune(model)
            add_fingerprint(model, self._run.path)
            if model.parameter("runtime") == "triton":
                _check_called_models(model, models)
        return changed

    async def _load(self, model: Model, triton: httpx.AsyncClient) -> None:
        served = self._run.repository / model.name
        fresh, former = self._run.path / "fresh", self._run.path / "former"
        for leftover in (fresh, former):
            shutil.rmtree(leftover, ignore_errors=True)
        snapshot = _snapshot(model)
        await asyncio.to_thread(self._run.copy_model, model, fresh)
        if served.exists():
            served.rename(former)
        fresh.rename(served)
        try:
            await _ask_to_load(triton, model.name)
        except BaseException:
            # Restore the version that worked, so that a restarted Triton loads that one.
            served.rename(fresh)
            if former.exists():
                former.rename(served)
            raise
        self._snapshots[model.name] = snapshot


async def _ask_to_load(triton: httpx.AsyncClient, name: str) -> None:
    reply = await triton.post(f"/{name}/load")
    if not reply.is_success:
        raise SetupError(reply.json()["error"])


def _check_called_models(model: Model, models: dict[str, Model]) -> None:
    """A step on the runtime `triton` runs its networks as other models, which must be served."""
    keys = "second_network", "more_recognizers", "networks"
    more = filter(None, ",".join(model.parameter(key) or "" for key in keys).split(","))
    network = model.parameter("network")
    first = model.parameter("triton_model") or (network and f"{network}_ge")
    for called in filter(None, (first, *(f"{name}_ge" for name in more))):
        if called not in models:
            raise SetupError(
                f"{model.name} calls the model {called}, which no repository has; write it "
                "with `ocrtet convert --backend npu_ge --out DIR`, and pass --weights-dir DIR."
            )


def _snapshot(model: Model) -> _Snapshot:
    """A value that changes whenever the model must be loaded again."""
    # The launcher rewires an ensemble when other models change, though its files stay the same.
    tensors = [tensor.name for tensor in (*model.config.input, *model.config.output)]
    steps = [sorted(step.input_map.items()) for step in model.steps]
    files = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in model.files]
    return (*tensors, *steps, *files)
