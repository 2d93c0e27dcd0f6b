"""`ocrtet check`, which finds mistakes in a model repository without Triton."""

import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_client import SetupError
from ocrtet_server.config import RepositoryConfig
from ocrtet_server.repository.check import checked_models
from ocrtet_server.repository.models import EXTRA
from ocrtet_server.repository.new_step import write_step
from support.in_process import run_ocrtet

MISTAKES = [
    ("ocr", 'key: "QUADS" value: "QUADS"', 'key: "QUAD" value: "QUADS"', "no output QUAD.*Did you mean QUADS"),
    ("ocr", 'input_map { key: "LINES" value: "LINES"', 'input_map { key: "LINES" value: "LINE"', "Did you mean LINES"),
    ("ocr", 'model_name: "mine"', 'model_name: "mien"', "no model 'mien'. Did you mean mine"),
    ("ocr", 'model_name: "mine"', 'model_name: "ocr"', "ocr -> ocr is a cycle"),
    ("ocr", 'key: "IMAGE" value: "IMAGE"', 'key: "IMAGE" value: "LINES"', "ocr_detect.* is a cycle"),
    ("ocr", "max_batch_size: 1", "max_batch_size: 9", "set it to 1"),
    ("mine", "TYPE_UINT8", "TYPE_FP32", "PAGE is TYPE_UINT8.* but TYPE_FP32.*mine/config.pbtxt"),
    ("mine", "[-1, -1, 3]", "[-1, -1, 4]", r"but TYPE_UINT8 \[-1, -1, 4\] in mine"),
    ("mine", "max_batch_size", "max_batchsize", r"config.pbtxt:\d+: .*Did you mean max_batch_size"),
    ("mine", "TYPE_UINT8", "TYPE_UINT", "Did you mean TYPE_UINT8"),
    ("mine", '"python"', "“python”", r"config.pbtxt:\d+: .*typographic quotes"),
    ("mine", "dims: [1] }", "dims: [1]", r"config.pbtxt:\d+: "),
    ("mine", 'name: "mine"', 'name: "yours"', "make them the same"),
    ("mine", '"python"', '"tensorrt"', "--triton-binary"),
    ("mine", "max_batch_size", "instance_group { kind: KIND_GPU } max_batch_size", "use KIND_CPU"),
]  # fmt: skip


def check(repository):
    return checked_models(RepositoryConfig(repository=[repository]))


@pytest.mark.parametrize(("model", "right", "wrong", "advice"), MISTAKES)
def test_a_mistake_is_named_with_its_file_and_fix(tmp_path, model, right, wrong, advice):
    write_step("mine", tmp_path, "beside", "ocr")
    path = tmp_path / model / "config.pbtxt"
    path.write_text(path.read_text().replace(right, wrong, 1))
    with pytest.raises(SetupError, match=advice) as caught:
        check(tmp_path)
    assert str(path) in str(caught.value)


def test_serve_checks_first(tmp_path):
    write_step("mine", tmp_path, "beside", "ocr")
    shutil.rmtree(tmp_path / "mine/1")
    done = run_ocrtet("read", __file__, "--repository", tmp_path)
    assert done.exit_code == 1 and "no version folder" in done.stderr


def test_the_built_in_models_are_sound_and_can_be_drawn():
    done = run_ocrtet("check", EXTRA, "--diagram", "ocr_classify")
    assert done.exit_code == 0 and "-->|IMAGE, OPTIONS| ocr\n" in done.stdout
    assert (
        "  ocr_preprocess -->|PAGE| classify_page\n"
        in run_ocrtet("check", "--diagram", "classify").stdout
    )


def test_any_edit_passes_or_is_explained(tmp_path):
    write_step("mine", tmp_path, "page", "ocr")
    path = tmp_path / "ocr/config.pbtxt"
    text = path.read_text()

    @given(st.integers(0, len(text)), st.integers(0, 60), st.text('{}[]":,#-1 \nA中', max_size=3))
    def edit(place, length, new):
        path.write_text(text[:place] + new + text[place + length :])
        with suppress(SetupError):
            assert "ocr" in check(tmp_path)

    edit()
