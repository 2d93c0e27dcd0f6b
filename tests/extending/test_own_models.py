"""Users' model files, and their own Triton configuration."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from running import wait_for
from support.drawing import encoded, png
from support.places import need, shared
from support.triton import ask, infer, largest_batch

X = {"X": np.ones((1, 2), np.float32)}


@pytest.mark.parametrize("protocol", ["http", "grpc"])
@pytest.mark.parametrize(
    ("model", "names", "batch", "dims"),
    [
        ("fc_model_onnx", ["input", "output1", "output2"], 0, [[2, 3], [2, 3, 4], [2, 3, 8]]),
        ("fc_model_pt", ["input_0", "output_0", "output_1"], 64, [[-1], [-1, 4], [-1, 8]]),
    ],
)
def test_models_with_two_outputs(extended, repository, protocol, model, names, batch, dims):
    need((repository / model).exists(), "torch: run `make extras`")
    import torch

    result = infer(extended, model, {names[0]: np.array([[1, 2, 3], [4, 5, 6]])}, protocol)
    for name, expected in zip(names[1:], torch.load(repository.parent / "expected"), strict=True):
        assert np.allclose(result.as_numpy(name), expected, atol=1e-5)
    config = ask(extended, f"models/{model}/config")
    assert [(t["name"], t["dims"]) for t in config["input"] + config["output"]] == list(
        zip(names, dims, strict=True)
    )
    assert config["max_batch_size"] == batch


def test_batched_requests_with_two_inputs_each_get_their_own_rows(extended):
    def call(rows):
        b = np.full((rows, 2), 1000.125 + rows, np.float32)
        result = infer(extended, "pair", {"a": np.ones_like(b), "b": b})
        return np.array_equal([result.as_numpy("sum"), result.as_numpy("less")], [b + 1, b - 1])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(call, [1, 2, 3] * 8))


def test_a_users_classifier_needs_only_weights_labels_and_values(extended):
    reply = extended.post(
        encoded(Image.new("RGB", (90, 60), "red")), "/classify", pipeline="colours"
    )
    assert [found["label"] for found in reply.json()["classes"]] == ["红色", "green", "blue"]


def test_the_photos_come_out_right_alone_and_beside_ocr(server, resnet):
    tops = set()
    for photo in (
        path for path in shared("data/photos").iterdir() if path.suffix in (".jpg", ".png")
    ):
        classes = server.post(photo.read_bytes(), "/classify").json()["classes"]
        (page,) = server.post(photo.read_bytes(), pipeline="ocr_classify").json()["pages"]
        assert page["extras"] == {"classes": classes} and set(classes[0]) == {"label", "confidence"}
        tops.add(classes[0]["label"].split(",")[0])
    assert tops & {"tabby", "tiger cat", "Egyptian cat"} and tops & {"espresso", "cup"}


def test_instance_groups_and_dynamic_batching_survive(extended):
    assert [group["count"] for group in ask(extended, "models/tuned/config")["instance_group"]] == [
        2
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: infer(extended, "tuned", X), range(4)))
    assert largest_batch(extended, "tuned") == 4


def test_version_policy_and_warm_up_survive(extended):
    assert ask(extended, "models/versioned")["versions"] == ["1", "3"]
    version, calls, *_ = infer(extended, "versioned", X, model_version="1").as_numpy("Y")[0]
    assert (version, calls) == (1, 6)


def test_reshape_and_the_sequence_batcher_survive(extended):
    result = infer(extended, "stateful", X, sequence_id=42, sequence_start=True, sequence_end=True)
    assert result.as_numpy("Y")[0, 2:].tolist() == [3, 42]


@pytest.mark.slow
def test_a_new_version_is_loaded_and_rolled_back_under_load(extended, repository):
    step, seen, stop = repository / "count", [], threading.Event()
    image, triton = png("two words"), extended.triton().pid

    def keep_asking():
        while not stop.is_set():
            reply = extended.post(image, pipeline="stacked")
            seen.append(
                reply.json()["pages"][0]["extras"]["count"] if reply.is_success else reply.text
            )

    def reload(words):
        before = extended.log.count(words)
        extended.process.send_signal(signal.SIGHUP)
        wait_for(lambda: extended.log.count(words) > before)
        count = len(seen)
        wait_for(lambda: len(seen) > count + 4)
        return seen[-1]

    with ThreadPoolExecutor(2) as pool:
        askers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            (step / "2").mkdir()
            (step / "2/model.py").write_text("raise ImportError('not this one')")
            assert reload("Reload failed") == {"words": 2}
            (step / "2/model.py").write_text(
                (step / "1/model.py").read_text().replace('{"words"', '{"total"')
            )
            assert reload("Reloaded: count") == {"total": 2}
            with (step / "config.pbtxt").open("a") as config:
                config.write("version_policy { specific { versions: [1] } }")
            assert reload("Reloaded: count") == {"words": 2}
        finally:
            stop.set()
    assert [asker.result() for asker in askers] == [None] * 2
    assert [x for x in seen if isinstance(x, str)] == [] and extended.triton().pid == triton
