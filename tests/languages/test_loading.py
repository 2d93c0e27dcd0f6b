"""--languages and the option `language`, with weights that every checkout has."""

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image, ImageDraw, ImageFont

from drawn.languages import paragraphs, picture_of, sheet
from ocrtet import Placement, StepContext, open_named_network, open_network
from ocrtet.graphs.editor import Editor
from ocrtet.weights.manifest import Manifest
from ocrtet_ocr.networks.normalization import Normalization
from ocrtet_ocr.networks.recipes import prepare_recognizer
from ocrtet_ocr.pipeline import read_page
from ocrtet_ocr.recognize import Reader
from ocrtet_server.config import WeightsConfig, from_environment
from ocrtet_server.weights.languages import extra_recognizers
from ocrtet_server.weights.prepare import prepared
from running import Running
from support.drawing import draw, encoded, png, texts_of
from support.in_process import run_ocrtet
from support.npu import npu_environment
from support.places import WEIGHTS, need_fonts, ocrtet

NAMES = ["Please send the invoice to our new office", "Jürgen Müller and Zoë Lefèvre will sign it"]


def test_v6_reads_the_lines_that_v4_cannot_spell(weights):
    config = from_environment(WeightsConfig, languages=["DE-at"])
    (extra,) = extra_recognizers(config)
    folders = {f"{x}_weights": str(prepared(x, config)) for x in ("detector", "recognizer", extra)}
    context = StepContext({"precision": "auto", **folders})
    networks = open_named_network(context, name="detector")[0], Reader.open(context)
    image, face = Image.new("RGB", (760, 130), "white"), ImageFont.truetype(need_fonts(), 28)
    ImageDraw.Draw(image).text((30, 20), "\n".join(NAMES), "black", face, spacing=20)
    others = [Reader.open(context, extra)]
    names, plain = (read_page(x, *networks, others=others) for x in (encoded(image), png("plain English words")))  # fmt: skip
    assert [line.text for line in names.lines] == NAMES and "ppocr-v6-small" in names.model
    assert plain.model == "ppocr-v4"


def test_a_language_that_cannot_be_fetched_is_refused_for_now(server):
    reply = server.post(png("words"), language="ko")
    assert reply.status_code == 503 and "korean_PP-OCRv5_rec_mobile.onnx" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("language", "said"), [("he", "--languages he=PATH"), ("xx", "choose from")]
)  # fmt: skip
def test_a_language_that_no_recogniser_reads_is_refused(server, language, said):
    reply = server.post(png("words"), language=language)
    assert (reply.status_code, reply.json()["code"]) == (400, "invalid_options")
    assert said in reply.json()["detail"]


@pytest.mark.parametrize(
    ("flag", "said"),
    [("xx", "ru (Russian)"), ("he", "he=PATH"), ("ko", "korean_PP-OCRv5"), ("he=nowhere", "no recogniser is there"), (f"he={WEIGHTS}/PP-OCRv6_rec_small.onnx", "cannot spell Hebrew")],
    ids=range(5),
)  # fmt: skip
def test_a_wrong_flag_names_its_remedy(weights, flag, said):
    done = run_ocrtet("prepare", "--languages", flag)
    assert done.exit_code and said in done.stderr


def test_the_catalogue_says_which_language_needs_what():
    listing = run_ocrtet("models").stdout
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


@pytest.mark.slow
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
