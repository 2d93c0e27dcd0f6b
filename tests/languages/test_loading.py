"""--languages and the option `language`, with weights that every checkout has."""

import numpy as np
import onnx
import onnxruntime
import pytest

from drawn.languages import paragraphs, picture_of, sheet
from ocrtet import Placement, open_network
from ocrtet.graphs.editor import Editor
from ocrtet.weights.manifest import Manifest
from ocrtet_ocr.networks.normalization import Normalization
from ocrtet_ocr.networks.recipes import prepare_recognizer
from running import Running
from support.drawing import draw, png, texts_of
from support.npu import npu_environment
from support.places import WEIGHTS, ocrtet

NAMES = ["Please send the invoice to our new office", "Jürgen Müller and Zoë Lefèvre will sign it"]


def test_v6_reads_the_lines_that_v4_cannot_spell(german, printer):
    (page,) = german.post(picture_of(printer(sheet(paragraphs(NAMES))))).json()["pages"]
    assert [line["text"] for line in page["lines"]] == NAMES and "ppocr-v6-small" in page["model"]
    assert german.post(png("plain English words")).json()["pages"][0]["model"] == "ppocr-v4"


@pytest.mark.parametrize(
    ("language", "said"), [("ru", "--languages ru"), ("he", "--languages he=PATH"), ("xx", "choose from")]
)  # fmt: skip
def test_a_language_that_is_not_loaded_is_refused(german, language, said):
    reply = german.post(png("words"), language=language)
    assert (reply.status_code, reply.json()["code"]) == (400, "invalid_options")
    assert said in reply.json()["detail"]


@pytest.mark.parametrize(
    ("flag", "said"),
    [("xx", "ru (Russian)"), ("he", "he=PATH"), ("ko", "korean_PP-OCRv5"), ("he=nowhere", "no recogniser is there"), (f"he={WEIGHTS}/PP-OCRv6_rec_small.onnx", "cannot spell Hebrew")],
    ids=range(5),
)  # fmt: skip
def test_a_wrong_flag_names_its_remedy(weights, flag, said):
    done = ocrtet("prepare", "--languages", flag)
    assert done.returncode and said in done.stderr


def test_the_catalogue_says_which_language_needs_what():
    listing = ocrtet("models").stdout
    assert "ppocr-v5-korean (untested)\n  ko Korean" in listing and "ru Russian" in listing


def test_a_users_own_recogniser_is_converted_and_served_on_an_npu(weights, printer, tmp_path):
    own, environment = f"de={WEIGHTS}/PP-OCRv6_rec_small.onnx", npu_environment()
    assert ocrtet("convert", "--languages", own, "--out", tmp_path, env=environment).returncode == 0
    assert Manifest.read(tmp_path).networks["recognizer_de"].file == "recognizer_de.om"
    arguments = "--runtime=om", "--instances-per-device=1", "--weights-dir", tmp_path
    with Running("serve", *arguments, env=environment) as server:
        image = picture_of(printer(sheet(paragraphs(NAMES[1:]))))
        assert (
            texts_of(server.post(image)) == texts_of(server.post(image, language="de")) == NAMES[1:]
        )


@pytest.mark.parametrize("head", ["as published", "unknown"])
def test_the_recipe_on_the_hubs_own_v5_graph(weights, head):
    path, reference = WEIGHTS / "ch_PP-OCRv5_rec_mobile.onnx", Placement("onnxruntime")
    pixels = np.asarray(draw(["red text 42"], ink="red", canvas=(320, 48), at=(4, 6)))[None]
    planes = (pixels[..., ::-1].transpose(0, 3, 1, 2) / 127.5 - 1).astype(np.float32)
    (theirs,), model = open_network(path, reference).run(planes), onnx.load(path)
    if head == "unknown":
        graph = Editor(model)
        graph.add("Relu", graph.output, output="other")
        model = graph.build(
            model.graph.input, [onnx.helper.make_tensor_value_info("other", 1, ["n", "t", "c"])]
        )
    alphabet = list(map(str, range(theirs.shape[-1] - 2)))
    session = onnxruntime.InferenceSession(
        prepare_recognizer(model, Normalization(), alphabet).SerializeToString()
    )
    best = session.run(
        ["best"], {"pixels": pixels, "allowed": np.ones((1, theirs.shape[-1]), np.uint8)}
    )[0]
    assert best.any() and (best == theirs.argmax(axis=2)).all()
