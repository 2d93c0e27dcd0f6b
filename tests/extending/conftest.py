"""A user's repository with every kind of step and model in it, and one server for all of it."""

import importlib.util
import shutil
import warnings

import pytest

from ocrtet.system.files import sha256_of
from ocrtet_server.repository.models import BUILT_IN, EXTRA
from ocrtet_server.weights.catalogue import RESNET50
from running import Running
from support.graphs import channel_means, save_graph
from support.in_process import run_ocrtet
from support.places import ROOT, WEIGHTS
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
MASKING_STEP = """
import io
import re
import numpy as np
from PIL import Image
from ocrtet import Step, bytes_tensor, json_tensor, read_bytes, read_json, triton_model

def blacked(page):
    page, (height, width) = page.copy(), page.shape[:2]
    page[int(0.145 * height) : int(0.178 * height), int(0.228 * width) : int(0.515 * width)] = 0
    return page

class Mine(Step):
    def run(self, inputs):
        ((name, given),) = inputs.items()
        return {"NEW_" + name: getattr(self, name.lower())(given)}

    def image(self, given):
        page = np.asarray(Image.open(io.BytesIO(read_bytes(given))).convert("RGB"))
        Image.fromarray(blacked(page)).save(file := io.BytesIO(), "PNG")
        return bytes_tensor(file.getvalue())

    def page(self, given):
        assert given.shape[2] != 1300  # so that a test can make one page fail
        return blacked(given[0])[None]

    def quads(self, given):
        return np.delete(given, np.argsort(given[0, :, 0, 1])[1], axis=1)

    def lines(self, given):
        found = read_json(given)
        for line in found["lines"]:
            line["text"] = re.sub("ann.*org", "[MAIL]", line["text"])
        return json_tensor(found)

    def result(self, given):
        page = read_json(given)
        for line in page["lines"]:
            line["text"] = line["text"].replace("Total", "Sum").replace("Jasmine", "[NAME]")
        return json_tensor({name: page[name] for name in page if name != "redactions"})

TritonPythonModel = triton_model(Mine)
"""
TYPES = {"PAGE": "TYPE_UINT8 dims: [-1, -1, 3]", "QUADS": "TYPE_FP32 dims: [-1, 4, 2]"}


def parameter(key, value):
    return f'parameters {{ key: "{key}" value {{ string_value: "{value}" }} }}\n'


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


def add_masking_step(repository, tensor):
    """Write the ensemble `on_TENSOR`, in which a step masks the address in that tensor."""
    kind, name = TYPES.get(tensor, "TYPE_STRING dims: [1]"), f"change_{tensor.lower()}"
    (repository / name / "1").mkdir(parents=True)
    (repository / name / "1/model.py").write_text(MASKING_STEP)
    (repository / name / "config.pbtxt").write_text(
        f'backend: "python" max_batch_size: 1 input {{ name: "{tensor}" data_type: {kind} }} '
        f'output {{ name: "NEW_{tensor}" data_type: {kind} }}'
    )
    text = (BUILT_IN / "ocr/config.pbtxt").read_text().replace('"ocr"', f'"on_{tensor.lower()}"')
    text = text.replace(
        f'input_map {{ key: "{tensor}" value: "{tensor}"',
        f'input_map {{ key: "{tensor}" value: "CHANGED"',
    )
    (repository / f"on_{tensor.lower()}").mkdir()
    (repository / f"on_{tensor.lower()}/config.pbtxt").write_text(
        text.rstrip().removesuffix("}")
        + f'step {{ model_name: "{name}" model_version: -1 input_map {{ key: "{tensor}" value: '
        f'"{tensor}" }} output_map {{ key: "NEW_{tensor}" value: "CHANGED" }} }} }}'
    )


def run(*arguments):
    done = run_ocrtet(*arguments)
    assert done.exit_code == 0, done.output


def new_step(models, name, *flags, code=None):
    run("new-step", name, *flags, "--repository", models)
    if code:
        (models / name / "1/model.py").write_text(code)


def copy_ensemble(source, folder):
    text = (source / "config.pbtxt").read_text()
    write(folder, text.replace(f'name: "{source.name}"', f'name: "{folder.name}"', 1))


def add_own_steps(models):
    """The ensemble `stacked` has three new steps. `risky`, `echoing` and `naming` add one more."""
    for name, at in (("light", "beside"), ("contrast", "page"), ("count", "result")):
        new_step(models, name, "--at", at)
    new_step(models, "moody", "--ensemble", "risky", code=MOODY)
    new_step(models, "echo", "--at", "result", "--ensemble", "echoing", code=ECHO)
    edit(models / "echo", "output {", ECHO_INPUTS + "output {")
    edit(models / "echoing", "output {", ECHO_INPUTS.split("\n")[1] + "\noutput {")
    maps = " ".join(f'input_map {{ key: "{x}" value: "{x}" }}' for x in ("SETTINGS", "HINT"))
    edit(models / "echoing", 'model_name: "echo"', f'model_name: "echo" {maps}')
    new_step(models, "named", "--ensemble", "naming", code=NAMED_NETWORKS)
    edit(models / "named", "output {", parameter("network", "means") + "output {")
    digest = sha256_of(channel_means(models.with_name("means.onnx")))
    (models / "named/networks.py").write_text(DEFINITIONS.format(sha256=digest))
    (models / "ocr").rename(models / "stacked")  # the masking example needs the name `ocr`
    edit(models / "stacked", 'name: "ocr"', 'name: "stacked"')


def add_examples(models):
    """`ocr` is the masking example's, and so also applies to `ocr_structure` and `ocr_classify`."""
    shutil.copytree(ROOT / "examples/mask_contacts", models, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples/barcodes/barcodes", models / "barcodes")
    copy_ensemble(ROOT / "examples/barcodes/ocr", models / "codes")
    copy_ensemble(models / "ocr", models / "masked")
    write(models / "nested", NESTED)


def add_masking_steps(models):
    for tensor in ("IMAGE", "PAGE", "QUADS", "LINES"):
        add_masking_step(models, tensor)
    new_step(models, "correct", "--at", "result", "--ensemble", "corrected", code=MASKING_STEP)
    edit(models / "correct", "output {", parameter("redacts", "false") + "output {")
    copy_ensemble(EXTRA / "ocr_structure", models / "after_structure")
    new_step(models, "names", "--at", "result", "--ensemble", "after_structure", code=MASKING_STEP)


def add_plain_triton_models(models):
    for name, config in PLAIN_CONFIGS.items():
        tensors = TENSORS.replace("RESHAPE", "reshape { shape: [2, 1] }" * (name == "stateful"))
        versions = (1, 2, 3) if name == "versioned" else (1,)
        write(models / name, tensors + config, PLAIN_STEP, versions)


def add_model_files(models):
    def add_model(file, *flags):
        run("add-model", file, *flags, "--repository", models)

    files = models.parent
    (labels := files / "labels.txt").write_text("红色\r\ngreen\r\nblue\r\n\r\n", encoding="utf-16")
    add_model(channel_means(files / "colours.onnx"), "--labels", labels, "--set", "mean=0")
    pair = "g (float[n, 2] b, float[n, 2] a) => (float[n, 2] sum, float[n, 2] less) { sum = Add(b, a) less = Sub(b, a) }"
    add_model(save_graph(files / "pair.onnx", pair))
    if importlib.util.find_spec("torch"):
        import torch

        network, ids = tutorial_network(torch), torch.tensor([[1, 2, 3], [4, 5, 6]])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.jit.trace(network, ids).save(files / "fc_model_pt.pt")
            names = {"input_names": ["input"], "output_names": ["output1", "output2"]}
            torch.onnx.export(network, (ids,), files / "fc_model_onnx.onnx", dynamo=False, **names)
        torch.save([output.detach() for output in network(ids)], files / "expected")
        add_model(files / "fc_model_onnx.onnx")
        add_model(files / "fc_model_pt.pt", "--input=input_0:INT64:-1,-1", "--max-batch-size=64")


@pytest.fixture(scope="package")
def repository(tmp_path_factory):
    models = tmp_path_factory.mktemp("files") / "我的 models"
    add_own_steps(models)
    add_examples(models)
    add_masking_steps(models)
    add_plain_triton_models(models)
    add_model_files(models)
    return models


@pytest.fixture(scope="package")
def hub(repository):
    """The environment in which the user's own network can be downloaded."""
    with serving(lambda _: (200, {}, repository.with_name("means.onnx").read_bytes())) as (url, _):
        yield {"HF_ENDPOINT": url}


@pytest.fixture(scope="package")
def extended(weights, repository, hub):
    classifier = ["--load=ocr_classify"] * (WEIGHTS / "cache/weights" / RESNET50.name).exists()
    with Running("serve", "--repository", repository, *classifier, env=hub) as running:
        yield running
