"""One user's repository with something of every kind in it, and one server for it."""

import importlib.util
import shutil
import warnings

import pytest
from click.testing import CliRunner

from ocrtet.system.files import sha256_of
from ocrtet_cli.commands.group import ocrtet
from running import Running
from support.graphs import channel_means, save_graph
from support.places import ROOT
from support.web import serving

TENSORS = """backend: "python"
input { name: "X" data_type: TYPE_FP32 dims: [2] RESHAPE }
output { name: "Y" data_type: TYPE_FP32 dims: [-1] }
"""
PLAIN_STEP = """
import numpy as np
import triton_python_backend_utils as pb_utils

class TritonPythonModel:
    def initialize(self, args):
        self.calls, self.version = 0, int(args["model_version"])

    def execute(self, requests):
        responses = []
        for request in requests:
            self.calls += 1
            x = pb_utils.get_input_tensor_by_name(request, "X").as_numpy()
            facts = [[self.version, self.calls, x.ndim, request.correlation_id()]]
            y = pb_utils.Tensor("Y", np.array(facts, np.float32))
            responses.append(pb_utils.InferenceResponse([y]))
        return responses
"""
PLAIN_CONFIGS = {
    "tuned": """max_batch_size: 8
        instance_group [{ count: 2 kind: KIND_CPU }]
        dynamic_batching { preferred_batch_size: [4] max_queue_delay_microseconds: 30000000 }""",
    "versioned": """max_batch_size: 1
        version_policy { specific { versions: [1, 3] } }
        model_warmup { name: "w" batch_size: 1 count: 5
          inputs { key: "X" value { data_type: TYPE_FP32 dims: [2] zero_data: true } } }""",
    "stateful": "max_batch_size: 1 sequence_batching { oldest { max_candidate_sequences: 2 } }",
}
NESTED = """platform: "ensemble" max_batch_size: 1
input { name: "IMAGE" data_type: TYPE_STRING dims: [1] }
output { name: "RESULT" data_type: TYPE_STRING dims: [1] }
ensemble_scheduling { step { model_name: "masked" model_version: -1
  input_map { key: "IMAGE" value: "IMAGE" } output_map { key: "RESULT" value: "RESULT" } } }
"""
MOODY = """
import numpy as np
from ocrtet import BadInput, Step, triton_model

class Moody(Step):
    def run(self, inputs):
        width = inputs["PAGE"].shape[2]
        if width == 401:
            raise RuntimeError("a secret of the server")
        if width == 402:
            raise BadInput("Too wide; narrow it.")
        return {"MOODY": np.array([["plain 文字".encode()]], dtype=object)}

TritonPythonModel = triton_model(Moody)
"""
ECHO = """
from ocrtet import Step, json_tensor, read_bytes, read_json, triton_model

class Echo(Step):
    def run(self, inputs):
        page, options = read_json(inputs["RESULT"]), read_json(inputs["SETTINGS"])["options"]
        page["given"] = {name: value for name, value in options.items() if name.startswith("x_")}
        page["hint"] = read_bytes(inputs["HINT"]).decode() if "HINT" in inputs else None
        page["lines"][0]["language"] = "en"
        return {"NEW_RESULT": json_tensor(page)}

TritonPythonModel = triton_model(Echo)
"""
ECHO_INPUTS = """input { name: "SETTINGS" data_type: TYPE_STRING dims: [1] }
input { name: "HINT" data_type: TYPE_STRING dims: [1] optional: true }
"""
NAMED_NETWORKS = """
import numpy as np
from ocrtet import Step, json_tensor, open_named_network, triton_model

class Named(Step):
    def load(self):
        self.own, _ = open_named_network(self.context)
        _, self.recognizer = open_named_network(self.context, name="recognizer")

    def run(self, inputs):
        corner = inputs["PAGE"][:, :32, :32].transpose(0, 3, 1, 2).astype(np.float32)
        found = {"means": self.own.run(corner)[0][0].tolist(), "model": self.recognizer.model}
        return {"NAMED": json_tensor(found)}

TritonPythonModel = triton_model(Named)
"""
DEFINITIONS = """
from ocrtet import HubFile, NetworkSpec, register_network

file = HubFile("means.onnx", "{sha256}", hugging_face="us/means/resolve/main/means.onnx")
register_network(NetworkSpec("means", [file], gears=[(1, 3, 32, 32)]))
"""


def write(folder, config, code=None, versions=(1,)):
    folder.mkdir()
    (folder / "config.pbtxt").write_text("\ufeff" + config, newline="\r\n")  # as Notepad saves it
    for version in versions if code else ():
        (folder / str(version)).mkdir()
        (folder / f"{version}/model.py").write_text(code)


def edit(folder, old, new):
    (folder / "config.pbtxt").write_text((folder / "config.pbtxt").read_text().replace(old, new, 1))


def tutorial_network(torch):
    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.table = torch.nn.Embedding(100, 8)
            self.narrow = torch.nn.Linear(8, 4)
            self.deep = torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in range(4)))

        def forward(self, ids):
            return self.narrow(self.table(ids)), self.deep(self.table(ids))

    torch.manual_seed(0)
    return Network().eval()


@pytest.fixture(scope="package")
def repository(tmp_path_factory):
    files = tmp_path_factory.mktemp("files")
    models = files / "我的 models"

    def run(*arguments):
        result = CliRunner().invoke(
            ocrtet, [*map(str, arguments), "--repository", str(models)], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output

    for name, at in (("light", "beside"), ("contrast", "page"), ("count", "result")):
        run("new-step", name, "--at", at)
    run("new-step", "moody", "--ensemble", "risky")
    (models / "moody/1/model.py").write_text(MOODY)
    run("new-step", "echo", "--at", "result", "--ensemble", "echoing")
    (models / "echo/1/model.py").write_text(ECHO)
    edit(models / "echo", "output {", ECHO_INPUTS + "output {")
    edit(models / "echoing", "output {", ECHO_INPUTS.split("\n")[1] + "\noutput {")
    maps = " ".join(f'input_map {{ key: "{x}" value: "{x}" }}' for x in ("SETTINGS", "HINT"))
    edit(models / "echoing", 'model_name: "echo"', f'model_name: "echo" {maps}')
    run("new-step", "named", "--ensemble", "naming")
    (models / "named/1/model.py").write_text(NAMED_NETWORKS)
    edit(
        models / "named",
        "output {",
        'parameters { key: "network" value { string_value: "means" } }\noutput {',
    )
    digest = sha256_of(channel_means(files / "means.onnx"))
    (models / "named/networks.py").write_text(DEFINITIONS.format(sha256=digest))
    for example, ensemble in (("barcodes", "codes"), ("mask_contacts", "masked")):
        shutil.copytree(ROOT / "examples" / example / example, models / example)
        text = (ROOT / "examples" / example / "ocr/config.pbtxt").read_text()
        write(models / ensemble, text.replace('name: "ocr"', f'name: "{ensemble}"'))
    write(models / "nested", NESTED)
    for name, config in PLAIN_CONFIGS.items():
        tensors = TENSORS.replace("RESHAPE", "reshape { shape: [2, 1] }" * (name == "stateful"))
        write(
            models / name, tensors + config, PLAIN_STEP, (1, 2, 3) if name == "versioned" else (1,)
        )

    (files / "labels.txt").write_text("红色\r\ngreen\r\nblue\r\n\r\n", encoding="utf-16")
    run(
        "add-model",
        channel_means(files / "colours.onnx"),
        "--labels",
        files / "labels.txt",
        "--set",
        "mean=0",
    )
    pair = "g (float[n, 2] b, float[n, 2] a) => (float[n, 2] sum, float[n, 2] less) { sum = Add(b, a) less = Sub(b, a) }"
    run("add-model", save_graph(files / "pair.onnx", pair))
    if importlib.util.find_spec("torch"):
        import torch

        network, ids = tutorial_network(torch), torch.tensor([[1, 2, 3], [4, 5, 6]])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.jit.trace(network, ids).save(files / "fc_model_pt.pt")
            names = {"input_names": ["input"], "output_names": ["output1", "output2"]}
            torch.onnx.export(network, (ids,), files / "fc_model_onnx.onnx", dynamo=False, **names)
        torch.save([output.detach() for output in network(ids)], files / "expected")
        run("add-model", files / "fc_model_onnx.onnx")
        run(
            "add-model",
            files / "fc_model_pt.pt",
            "--input",
            "input_0:INT64:-1,-1",
            "--max-batch-size",
            64,
        )
    return models


@pytest.fixture(scope="package")
def hub(repository):
    """The environment in which the user's own network can be downloaded."""
    with serving(lambda _: (200, {}, repository.with_name("means.onnx").read_bytes())) as (url, _):
        yield {"HF_ENDPOINT": url}


@pytest.fixture(scope="package")
def extended(repository, hub):
    with Running("serve", "--repository", repository, env=hub) as running:
        yield running
