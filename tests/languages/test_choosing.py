"""Which recognisers the launcher gives the recognise step, and which of them at the start."""

import json
import shutil

import pytest

from ocrtet import StepContext
from ocrtet_client import SetupError, Unavailable
from ocrtet_document.text.languages import LANGUAGES
from ocrtet_ocr.recognize import Reader
from ocrtet_ocr.recognize.engine.on_demand import other_readers
from ocrtet_server.config import EngineConfig, from_environment
from ocrtet_server.repository.models import BUILT_IN, read_model
from ocrtet_server.repository.tuning import Tuner
from ocrtet_server.weights import download
from ocrtet_server.weights.catalogue import MODELS, RECOGNIZERS, SECOND
from support.places import WEIGHTS, language_weights
from support.web import serving

pytestmark = pytest.mark.usefixtures("weights")
SCRIPTS = [name for name in RECOGNIZERS if name != SECOND]


@pytest.fixture(autouse=True)
def _no_hub_is_known_to_be_down(monkeypatch):
    monkeypatch.setattr(download, "_unreachable", {})


def parameters(**flags):
    model = read_model(BUILT_IN / "ocr_recognize")
    Tuner(from_environment(EngineConfig, **flags), lambda path: path).tune(model)
    return {name: value.string_value for name, value in model.config.parameters.items()}


def chosen(**flags):
    """The second reader, the recognisers loaded at the start, and those loaded on demand."""
    given = parameters(**flags)
    later = list(json.loads(given.get("on_demand_recognizers", "{}")))
    return given.get("second_network"), given.get("more_recognizers"), later


@pytest.fixture
def only_v4(tmp_path):
    for file in MODELS["ppocr-v4"].files.values():
        (tmp_path / file.name).symlink_to(WEIGHTS / file.name)
    return tmp_path


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, (SECOND, None, SCRIPTS)),
        ({"languages": "de"}, (SECOND, None, [])),
        ({"languages": "none"}, (None, None, [])),
    ],
    ids=["default", "a list", "none"],
)
def test_what_is_loaded_when(monkeypatch, flags, expected):
    with serving(lambda _: (404, {}, b"")) as (url, asked):
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", url)
        assert chosen(**flags) == expected and not asked


@pytest.mark.slow
def test_a_list_loads_those_and_no_others_and_all_leaves_the_missing_for_later(tmp_path):
    folder = language_weights(tmp_path)
    assert chosen(languages="ru", weights_dir=folder) == (SECOND, "recognizer_cyrillic", [])
    assert chosen(languages="all", weights_dir=folder) == (SECOND, ",".join(SCRIPTS[:5]), SCRIPTS[5:])  # fmt: skip
    assert chosen(model="ppocr-v6-small") == (None, None, SCRIPTS)


def test_none_goes_with_no_language():
    with pytest.raises(SetupError, match="both none and"):
        chosen(languages="none,ru")


def test_a_folder_with_only_v4_reads_alone_and_says_so(only_v4, caplog):
    assert chosen(weights_dir=only_v4) == (None, None, [SECOND, *SCRIPTS])
    assert "reads alone" in caplog.text and RECOGNIZERS[SECOND].file.name in caplog.text


@pytest.mark.slow
def test_other_weights_under_the_name_of_v4s_get_no_second_reader(only_v4):
    shutil.copy(WEIGHTS / RECOGNIZERS[SECOND].file.name, only_v4)
    data = (file := only_v4 / MODELS["ppocr-v4"].recognizer.name).read_bytes()
    file.unlink()
    file.write_bytes(data + b"\x32\x05tuned")  # ONNX's field doc_string
    assert chosen(weights_dir=only_v4, cache_dir=only_v4 / "cache")[0] is None


def test_routing_learns_what_a_reader_reads_without_the_hub_and_a_failure_names_no_address(monkeypatch):  # fmt: skip
    with serving(lambda _: (404, {}, b"")) as (url, asked):
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", url.replace("//", "//me:secret@"))
        readers = other_readers(StepContext(parameters()))
        (korean,) = (x for x in readers if x.reads(LANGUAGES["ko"]))
        assert not any(x.is_multilingual or x.quick or x.problem for x in readers) and not asked
        assert not korean.is_available()
        with pytest.raises(Unavailable, match=r"korean_PP-OCRv5_rec_mobile\.onnx in its --weights"):
            korean.read([])
    assert len(asked) == 1 and not any(x in korean.problem for x in ("secret", "127.0.0.1"))


@pytest.mark.slow
def test_what_is_said_of_a_reader_before_loading_is_true(tmp_path, monkeypatch):
    monkeypatch.setenv("OCRTET_WEIGHTS_DIR", str(language_weights(tmp_path)))
    later = other_readers(StepContext(parameters()))
    at_start = other_readers(StepContext(parameters(languages="all")))
    for promised, loaded in zip(later[:5], at_start[:5], strict=True):
        assert type(loaded) is Reader
        assert (promised.model, promised.profile) == (loaded.model, loaded.profile)
        assert [x.tag for x in LANGUAGES.values() if promised.reads(x) != loaded.reads(x)] == []
