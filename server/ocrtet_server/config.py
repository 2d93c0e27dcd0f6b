"""The settings of Triton and its models. Each field is a flag and an `OCRTET_*` variable."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_origin

from platformdirs import user_cache_path
from pydantic import BaseModel, DirectoryPath, Field, FilePath, ValidationError

from ocrtet.runtimes.precision import PRECISIONS
from ocrtet_client import SetupError
from ocrtet_client.limits import MAX_LINES
from ocrtet_gateway.config import Limits
from ocrtet_ocr.language.tags import languages_in

ATC_PRECISIONS = ("fp16", "origin", "cube_fp16in_fp32out", "mixed_float16", "mixed_bfloat16")

_Port = Annotated[int, Field(ge=0, le=65535, description="0 takes a free port.")]
_Config = TypeVar("_Config", bound=BaseModel)
_Weights = TypeVar("_Weights", bound="WeightsConfig")


class WeightsConfig(BaseModel):
    model: str = Field(default="ppocr-v4", description="The OCR weights; see `ocrtet models`.")
    weights_dir: DirectoryPath | None = Field(
        default=None, description="A folder of weights, or the output of `ocrtet convert`."
    )
    languages: list[str] = Field(
        default=[],
        description="By default all are read, each loaded when a page first needs it. A list, as "
        "in ru,ar, or all, loads those at the start and no others; none leaves the model alone. "
        "TAG=PATH adds your own recogniser for a language.",
    )
    cache_dir: Path | None = Field(
        default=None, description="For downloads and prepared graphs; by default ~/.cache/ocrtet."
    )

    @property
    def cache(self) -> Path:
        return (self.cache_dir or user_cache_path("ocrtet")).absolute()

    def with_language(self: _Weights, option: str) -> _Weights:
        """A copy that also loads the languages that the request option `language` names."""
        tags = [language.tag for language in languages_in(option)]
        if "none" in (item.strip().lower() for item in self.languages):
            return self
        return self.model_copy(update={"languages": [*self.languages, *tags]})


class RuntimeConfig(WeightsConfig):
    runtime: Literal["auto", "openvino", "onnxruntime", "cuda", "om", "torch", "triton"] = Field(
        default="auto",
        description="What runs the networks. auto is om on an NPU, and else the fastest on the "
        "CPU; cuda is for NVIDIA GPUs.",
    )
    devices: str | None = Field(
        default=None,
        pattern=r"^ *\d+( *, *\d+)* *$",
        description="The NPUs or GPUs to use, as in 0,1.",
    )
    precision: str = Field(
        default="auto",
        # `convert` reads OCRTET_PRECISION too, so its values are accepted here and mean auto.
        pattern=f"^({'|'.join((*PRECISIONS, *ATC_PRECISIONS))})$",
        description="OpenVINO's arithmetic: int8, bf16, f32, or auto for the fastest on this CPU.",
    )

    @property
    def cpu_precision(self) -> str:
        return self.precision if self.precision in PRECISIONS else "auto"


class RepositoryConfig(BaseModel):
    repository: list[DirectoryPath] = Field(
        default=[],
        description="A folder of your models, which replace built-in ones of the same name.",
    )
    load: list[str] = Field(default=[], description="An extra model to load, such as classify.")
    triton_binary: FilePath | None = Field(
        default=None, description="Another tritonserver, with the backends beside it."
    )


class EngineConfig(Limits, RepositoryConfig, RuntimeConfig):
    instances_per_device: int = Field(
        default=2, gt=0, description="Instances of each network on each NPU or GPU."
    )
    torch_on_cpu: bool = Field(default=False, description="Run torch_npu's models on the CPU.")
    image_folder: DirectoryPath | None = Field(
        default=None, description="The only folder whose files ocr_npu's callers may name."
    )
    schemas: list[Path] = Field(
        default=[], description="A schema's file for /extract, or a folder of them."
    )
    vlm: str | None = Field(
        default=None,
        description="A vision-language model that reads formulas, such as "
        "ibm-granite/granite-docling-258M.",
    )
    vlm_url: str | None = Field(
        default=None,
        pattern=r"^https?://[^\s/@?#]+(/[^\s?#]*)?$",
        description="An OpenAI-compatible server that runs it. Parts of pages are sent there.",
    )
    vlm_key: str | None = Field(
        default=None, pattern=r"^[!-~]+$", repr=False, description="That server's API key."
    )
    vlm_timeout: float = Field(default=120, gt=0, description="Seconds for it to read one region.")
    vlm_page_timeout: float = Field(
        default=240, gt=0, description="Seconds for all of a page's; keep it under --page-timeout."
    )
    max_lines: int = Field(default=MAX_LINES, gt=0, description="The most lines on a page.")
    step_timeout: float = Field(
        default=60, gt=0, description="Seconds without progress after which a step counts as hung."
    )
    max_step_memory: int = Field(
        default=3 << 30, gt=0, description="Bytes above which a step's process is replaced."
    )
    start_timeout: float = Field(default=600, gt=0, description="Seconds for Triton to load.")
    triton_arg: list[str] = Field(default=[], description="An argument to pass to tritonserver.")
    triton_keys_visible: bool = Field(
        default=False,
        description="Put Triton's keys in its command line, if the kernel cannot hide them.",
    )


class TritonPorts(BaseModel):
    triton_host: str = Field(default="127.0.0.1", description="Triton's address.")
    triton_grpc_port: _Port = 8001
    triton_http_port: _Port = 8000
    triton_metrics_port: _Port = 8002
    triton_admin_key: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z0-9._~+/-]+$",
        repr=False,
        description="The key for Triton's control APIs; by default it is random.",
    )


class TritonTls(BaseModel):
    """TLS for gRPC. `serve` uses these files as the server, and `gateway` as the client."""

    triton_tls_cert: FilePath | None = Field(default=None, description="Our certificate for gRPC.")
    triton_tls_key: FilePath | None = Field(default=None, description="Its private key.")
    triton_tls_ca: FilePath | None = Field(
        default=None,
        description="The CA of the other side's certificate; for serve, it makes TLS mutual.",
    )


def from_environment(kind: type[_Config], **given: Any) -> _Config:
    """Settings from keywords and `OCRTET_*` variables, where there is no command line."""
    for name in given.keys() - kind.model_fields.keys():
        raise SetupError(f"Unknown setting {name!r}; choose from {', '.join(kind.model_fields)}.")
    for name, field in kind.model_fields.items():
        text = os.environ.get(f"OCRTET_{name.upper()}")
        repeats = get_origin(field.annotation) is list
        if text and name not in given:
            given[name] = split_variable(name, text) if repeats else text
        elif repeats and isinstance(given.get(name), (str, os.PathLike)):
            given[name] = [given[name]]
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise SetupError(f"{fault['loc'][0]}={fault['input']}: {fault['msg']}.") from None


def split_variable(name: str, text: str) -> list[str]:
    """Split a repeatable flag's variable: at commas and spaces, unless values may hold those."""
    if name in ("repository", "schemas"):
        return text.split(":")
    if name in ("jobs_source", "jobs_target") or (name == "languages" and "=" in text):
        return text.split(",")
    if name in ("triton_arg", "inputs", "outputs", "settings"):
        return shlex.split(text)
    return text.replace(",", " ").split()
