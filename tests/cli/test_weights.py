"""Finding, downloading and preparing weights."""

import hashlib
import re
import shutil

import onnx
import pytest
import yaml

from ocrtet.weights.manifest import Manifest
from ocrtet_client import SetupError
from ocrtet_ocr.networks.profiles import V6, Profile, profile_of
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights import cache_key
from ocrtet_server.weights.cache_key import code_behind
from ocrtet_server.weights.catalogue import MODELS, HubFile
from ocrtet_server.weights.download import cached
from ocrtet_server.weights.networks import network_named
from ocrtet_server.weights.paddle import find_exports
from ocrtet_server.weights.prepare import prepared
from ocrtet_server.weights.sources import source_of
from running import Running
from support.drawing import png, texts_of
from support.in_process import run_ocrtet
from support.places import ROOT, WEIGHTS, ocrtet
from support.web import serving

DATA = b"weights" * 1000
FILE = HubFile("net.onnx", hashlib.sha256(DATA).hexdigest(), "first", "second")
GOOD = (200, {}, DATA)
FAULTS = {
    "404": (404, {}, b""),
    "cut short": (200, {"Content-Length": len(DATA)}, DATA[:100]),
    "wrong digest": (200, {}, DATA[::-1]),
}
V4 = MODELS["ppocr-v4"]


def use_hub(monkeypatch, url):
    monkeypatch.setenv("MODELSCOPE_ENDPOINT", url)
    monkeypatch.setenv("HF_ENDPOINT", url)


@pytest.mark.parametrize("fault", FAULTS)
def test_one_hub_falls_back_to_the_other_and_follows_its_redirect(tmp_path, monkeypatch, fault):
    answers = {"/first": FAULTS[fault], "/second": (302, {"Location": "/cdn"}, b""), "/cdn": GOOD}
    with serving(answers.get) as (url, asked):
        use_hub(monkeypatch, url)
        for _ in range(2):  # the second time touches no network
            assert cached([FILE], tmp_path)[0].read_bytes() == DATA
            assert asked == ["/first", "/second", "/cdn"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_leaves_nothing(tmp_path, monkeypatch, fault):
    with serving(lambda _: FAULTS[fault]) as (url, _):
        use_hub(monkeypatch, url)
        with pytest.raises(SetupError, match=f"{url}/second"):
            cached([FILE], tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}


def test_a_first_start_downloads_into_the_cache(tmp_path, monkeypatch):
    env = {"OCRTET_WEIGHTS_DIR": "", "OCRTET_CACHE_DIR": tmp_path}
    with serving(lambda path: (200, {}, (WEIGHTS / path.split("/")[-1]).read_bytes())) as (url, _):
        use_hub(monkeypatch, url)
        done = run_ocrtet("prepare", "detector", "recognizer", env=env)
    assert done.exit_code == 0 and "100%" in done.stderr
    assert [folder.startswith(str(tmp_path)) for folder in done.stdout.splitlines()] == [True] * 2


def test_with_no_hub_it_names_the_files_their_addresses_and_the_flag(tmp_path):
    env = {"OCRTET_WEIGHTS_DIR": "", "OCRTET_CACHE_DIR": tmp_path}
    done = run_ocrtet("read", __file__, env=env)
    wanted = ["--weights-dir", *V4.detector.urls(), *V4.recognizer.urls()]
    assert done.exit_code == 1 and all(text in done.stderr for text in wanted)


@pytest.mark.slow
def test_with_no_hub_make_serve_prints_the_readmes_line(tmp_path):
    line = re.search(r"`(make weights serve .*?)`", (ROOT / "README.md").read_text())[1]
    env = {"OCRTET_WEIGHTS_DIR": "", "OCRTET_CACHE_DIR": tmp_path, "OCRTET_PORT": 0}
    env |= {f"OCRTET_TRITON_{name}_PORT": 0 for name in ("GRPC", "HTTP", "METRICS")}
    done = ocrtet("serve", command=["make", "--old-file=.venv/.runtime"], cwd=ROOT, env=env)
    assert done.returncode and line in done.stderr


def test_a_profile_is_stored_in_the_manifest_and_an_export_gets_its_own_by_name(tmp_path):
    config = WeightsConfig(model="ppocr-v6-small", weights_dir=WEIGHTS, cache_dir=WEIGHTS / "cache")
    entry = Manifest.read(prepared("recognizer", config)).networks["recognizer"]
    assert Profile(**entry.profile) == MODELS["ppocr-v6-small"].profile == V6
    assert {gear[1] for gear in entry.gears} == {gear[1] for gear in entry.npu_gears} == {32, 48}
    assert profile_of(entry.model_copy(update={"profile": {}})) == V6  # as format 1 first was
    assert profile_of(entry.model_copy(update={"profile": {"letter_width": 20}})).letter_width == 20
    for name, profile in (("PP-OCRv6_small_rec", V6), ("invoices-v6", Profile())):
        export(
            tmp_path / name, V4.recognizer, recognizer_config() | {"Global": {"model_name": name}}
        )
        assert find_exports(tmp_path / name)["recognizer"].profile == profile


def test_a_prepared_graph_that_was_cut_short_is_built_again(tmp_path):
    config = WeightsConfig(weights_dir=WEIGHTS, cache_dir=tmp_path)
    graph = prepared("detector", config) / "detector.onnx"
    whole = graph.read_bytes()
    graph.write_bytes(whole[:1000])
    (left_by_a_kill := tmp_path / "prepared/tmp1234").mkdir()
    assert prepared("detector", config) == graph.parent and graph.read_bytes() == whole
    assert not left_by_a_kill.exists()


def test_the_cache_key_follows_what_a_builder_imports():
    names = {path.name for path in code_behind("ocrtet_ocr.networks.builders")}
    assert names >= {"recipes.py", "folding.py", "editor.py", "readings.py", "gears.py"}
    assert "pipeline.py" not in names


def test_new_ranges_for_int8_give_a_new_cache_key(tmp_path, monkeypatch):
    spec = network_named("detector")
    source = source_of(spec, WeightsConfig(weights_dir=WEIGHTS))
    (loader,) = (x for x in code_behind(spec.build.partition(":")[0]) if x.parent.name == "ranges")
    ranges = shutil.copytree(loader.parent, tmp_path / "ranges")
    monkeypatch.setattr(cache_key, "code_behind", lambda _: [ranges / loader.name])
    before = cache_key.cache_key(spec, source)
    next(ranges.glob("ppocr-v4-detector-*.npz")).write_bytes(b"measured again")
    assert cache_key.cache_key(spec, source) != before


def export(folder, file, config):
    folder.mkdir(parents=True)
    shutil.copy(WEIGHTS / file.name, folder / "inference.onnx")
    text = yaml.safe_dump(config, allow_unicode=True)
    (folder / "inference.yml").write_text("\ufeff" + text, newline="\r\n")


def recognizer_config(change=lambda letters: letters):
    letters = onnx.load(WEIGHTS / V4.recognizer.name).metadata_props[0].value.split("\n")
    alphabet = change([letter for letter in letters if letter])
    return {"PostProcess": {"name": "CTCLabelDecode", "character_dict": alphabet}}


@pytest.fixture
def fine_tuned(tmp_path):
    """PaddlePaddle's exports of v4, with upper and lower case swapped in the alphabet."""
    normalize = {"scale": "1./255.", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
    detector = {
        "PreProcess": {"transform_ops": [{"NormalizeImage": normalize}]},
        "PostProcess": {"name": "DBPostProcess"},
    }
    export(tmp_path / "my det", V4.detector, detector)
    export(tmp_path / "识别", V4.recognizer, recognizer_config(lambda x: [c.swapcase() for c in x]))
    return tmp_path


def test_exports_replace_the_models_networks(fine_tuned):
    config = WeightsConfig(weights_dir=fine_tuned)
    detector, recognizer = (source_of(network_named(x), config) for x in ("detector", "recognizer"))
    assert detector.normalization.mean == pytest.approx((0.485, 0.456, 0.406))
    stock = recognizer_config()["PostProcess"]["character_dict"]
    assert recognizer.alphabet == tuple(letter.swapcase() for letter in stock)


@pytest.mark.slow
def test_exports_are_served_with_their_own_alphabet(fine_tuned):
    with Running("serve", "--weights-dir", fine_tuned, "--cache-dir", fine_tuned / "缓 存") as server:  # fmt: skip
        assert texts_of(server.post(png("Fine tuned 42"))) == ["fINE TUNED 42"]


def test_an_alphabet_of_the_wrong_length_is_refused(tmp_path):
    export(tmp_path / "rec", V4.recognizer, recognizer_config(lambda letters: letters[1:]))
    shutil.copy(WEIGHTS / V4.detector.name, tmp_path)
    with pytest.raises(SetupError, match="6623 characters and its alphabet lists 6622"):
        prepared("recognizer", WeightsConfig(weights_dir=tmp_path, cache_dir=tmp_path))


def test_missing_and_damaged_files_are_named(tmp_path):
    config = WeightsConfig(weights_dir=tmp_path, cache_dir=tmp_path)
    with pytest.raises(SetupError, match=f"lacks {V4.detector.name}"):
        prepared("detector", config)
    for file in (V4.detector, V4.recognizer):
        (tmp_path / file.name).write_bytes((WEIGHTS / file.name).read_bytes()[:5000])
    with pytest.raises(SetupError, match=f"{V4.detector.name} is damaged"):
        prepared("detector", config)
