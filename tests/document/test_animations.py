import io

import numpy as np
import pytest
from PIL import GifImagePlugin, Image, PngImagePlugin

from ocrtet_document import pages
from ocrtet_document.source import Source

PLUGINS = {"GIF": GifImagePlugin.GifImageFile, "PNG": PngImagePlugin.PngImageFile}


def animation(path, format, count, level=0):
    """Each frame adds a row of ink, so that the file stores only the difference."""
    frames = [np.full((count, 8), 255, np.uint8) for _ in range(count)]
    for number, frame in enumerate(frames):
        frame[: number + 1] = level
    first, *rest = map(Image.fromarray, frames)
    first.save(path, format, save_all=True, append_images=rest)
    return pages.indexed(Source(path, None, 10**6)), frames


def shown(source, number):
    return np.asarray(Image.open(io.BytesIO(pages.render(source, number, None, None, 10**6).image)))


@pytest.mark.parametrize("format", PLUGINS)
def test_frames_in_order_are_each_decoded_once(tmp_path, monkeypatch, format):
    source, frames = animation(tmp_path / "a", format, 40)
    decoded, prepare = [], PLUGINS[format].load_prepare
    monkeypatch.setattr(PLUGINS[format], "load_prepare", lambda x: (decoded.append(1), prepare(x)))
    for number, frame in enumerate(frames, 1):
        assert np.array_equal(shown(source, number), frame)
    assert len(decoded) == 40


@pytest.mark.parametrize("format", PLUGINS)
def test_any_order_of_frames_and_files_gives_the_same_pictures(tmp_path, format):
    files = [animation(tmp_path / str(level), format, 9, level) for level in (0, 90)]
    for file, number in [(0, 5), (0, 5), (0, 2), (1, 3), (0, 4), (0, 9), (1, 9), (1, 1)]:
        source, frames = files[file]
        assert np.array_equal(shown(source, number), frames[number - 1])
