"""Where ppocr-v6-fast finds its three networks, and what it reads with them."""

import shutil

import pytest

from drawn import sample
from ocrtet.weights.manifest import Manifest
from ocrtet_client import SetupError
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights.catalogue import EXPORTS, MODELS
from ocrtet_server.weights.sources import ocr_sources
from support.drawing import draw, encoded, png, texts_of
from support.npu import npu_environment
from support.places import WEIGHTS, need_fonts, ocrtet
from support.web import serving

FAST = MODELS["ppocr-v6-fast"]
DETECTOR, QUICK = "PP-OCRv6_tiny_det_onnx", "PP-OCRv6_tiny_rec_onnx"


def found(model, folder, cache=None):
    """Return the name of the file or export for each role."""
    sources = ocr_sources(WeightsConfig(model=model, weights_dir=folder, cache_dir=cache or folder))
    return {role: x.path.parent.name if x.path.stem == "inference" else x.path.name for role, x in sources.items()}  # fmt: skip


def test_one_folder_serves_every_model():
    assert found("ppocr-v6-fast", WEIGHTS) == {"detector": DETECTOR, "recognizer": FAST.recognizer.name, "quick_recognizer": QUICK}  # fmt: skip
    assert found("ppocr-v6-tiny", WEIGHTS) == {"detector": DETECTOR, "recognizer": QUICK}
    for name in ("ppocr-v4", "ppocr-v6-small"):
        assert found(name, WEIGHTS) == {
            role: file.name for role, file in MODELS[name].files.items()
        }


def test_the_tiny_exports_may_have_any_names_and_still_replace_another_models_networks(tmp_path):
    shutil.copytree(WEIGHTS / DETECTOR, tmp_path / "a")
    shutil.copytree(WEIGHTS / QUICK, tmp_path / "b")
    assert found("ppocr-v4", tmp_path) == {"detector": "a", "recognizer": "b"}
    with pytest.raises(SetupError, match=FAST.recognizer.name):
        found("ppocr-v6-fast", tmp_path)
    shutil.copy(WEIGHTS / FAST.recognizer.name, tmp_path)
    assert found("ppocr-v6-fast", tmp_path)["quick_recognizer"] == "b"


def test_a_folder_of_small_alone_is_told_what_it_lacks(tmp_path):
    shutil.copy(WEIGHTS / FAST.recognizer.name, tmp_path)
    with pytest.raises(SetupError, match=f"lacks {DETECTOR} and {QUICK}"):
        found("ppocr-v6-fast", tmp_path)


def test_tiny_is_downloaded_from_paddlepaddles_own_export(tmp_path, monkeypatch):
    files = [FAST.recognizer, *(file for export in EXPORTS.values() for file in export)]
    paths = {f"/{x.hugging_face or x.modelscope}": WEIGHTS / x.name for x in files}
    with serving(lambda path: (200, {}, paths[path].read_bytes())) as (url, asked):
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", url)
        monkeypatch.setenv("HF_ENDPOINT", url)
        for _ in range(2):
            assert found("ppocr-v6-fast", None, tmp_path)["quick_recognizer"] == QUICK
    assert sorted(asked) == sorted(paths)


@pytest.mark.slow
def test_convert_builds_the_quick_recognizer_in_float(tmp_path):
    done = ocrtet("convert", "--model", "ppocr-v6-fast", "--out", tmp_path, env=npu_environment())
    assert done.returncode == 0, done.stderr
    networks = Manifest.read(tmp_path).networks
    assert networks["quick_recognizer"].soc and not any(x.int8_file for x in networks.values())
    (tmp_path / "page.png").write_bytes(png("Total 1,208.50"))
    done = ocrtet("read", tmp_path / "page.png", "--weights-dir", tmp_path, "--runtime", "om", env=npu_environment())  # fmt: skip
    assert done.stdout.strip() == "Total 1,208.50", done.stderr


def test_both_recognizers_are_loaded(server_fast):
    assert "ppocr-v6-fast (tiny) on" in server_fast.log
    assert server_fast.post(png("some words")).json()["pages"][0]["model"] == "ppocr-v6-fast"


@pytest.mark.parametrize("seed", range(3))
def test_amounts_and_names_are_exact(server_fast, seed):
    need_fonts()
    page = sample("statement", seed)
    assert texts_of(server_fast.post(page.data))[0].split() == " ".join(page.rows).split()


@pytest.mark.parametrize(
    "lines",
    [
        ["きょうはちょっと寒いですね。", "お茶をいっぱい飲みました。", "学校でしゃしんをとった。"],
        ["請核對以下各項內容", "發票隨貨物一起寄出", "維修費用由賣方負責"],
        ["Please sign the copy before the meeting", "We will send the goods later", "Thank you ありがとう and good luck"],
    ],
    ids=["kana", "traditional", "one word of kana"],
)  # fmt: skip
def test_what_the_quick_alphabet_lacks_is_still_read(server_fast, lines):
    (text,) = texts_of(server_fast.post(encoded(draw(lines))))
    assert "".join(text.split()) == "".join("".join(lines).split())
