import contextlib
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from ocrtet.images import decode_image
from ocrtet_client import BadInput, DamagedFile, EmptyFile, ImageTooLarge, UnsupportedFormat
from support.drawing import document, draw, encoded, sentences

PAGE = draw(sentences(3, words=2), ink=(120, 10, 10))
GREY = np.asarray(PAGE.convert("L"))
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM", "HEIF", "AVIF"]
FILES = {format: encoded(PAGE, format) for format in FORMATS}


def distance(data, expected):
    pixels = decode_image(data).pixels
    assert pixels.dtype == np.uint8
    return np.abs(pixels.astype(int) - np.asarray(expected.convert("RGB"))).mean()


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_pixels(format):
    assert distance(FILES[format], PAGE) < 3


@pytest.mark.parametrize(
    ("mode", "format"),
    [("P", "PNG"), ("1", "PNG"), ("1", "TIFF"), ("L", "JPEG"), ("CMYK", "JPEG"), ("CMYK", "TIFF")],
)
def test_pixel_modes(mode, format):
    image = PAGE.convert(mode)
    assert distance(encoded(image, format), image) < 3


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_deep_grey_is_scaled_and_not_clipped(bits, format):
    deep = Image.fromarray((GREY * ((2**bits - 1) / 255)).astype(np.uint16))
    assert distance(encoded(deep, format), PAGE.convert("L")) < 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_exif_orientation_is_applied_once(orientation, format):
    stored, exif = PAGE.copy(), Image.Exif()
    exif[0x0112] = orientation
    stored.info["exif"] = exif.tobytes()
    shown = ImageOps.exif_transpose(stored)
    assert distance(encoded(stored, format, exif=exif.tobytes()), shown) < 3


@pytest.mark.parametrize("inks", [["black"], ["white"], ["black", "white"]])
def test_transparency_leaves_every_ink_visible(inks):
    image = Image.new("RGBA", (200, 100))
    for row, ink in enumerate(inks):
        image.paste(ink, (20, 10 + 40 * row, 180, 30 + 40 * row))
    pixels = decode_image(encoded(image)).pixels.astype(int)
    assert all(
        abs(pixels[20 + 40 * row, 50, 0] - pixels[0, 0, 0]) > 120 for row in range(len(inks))
    )


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_file_cut_short_is_an_error(format, share):
    with pytest.raises(DamagedFile, match="again"):
        decode_image(FILES[format][: int(share * len(FILES[format]))])


def test_a_jpeg_cut_short_and_closed_again_is_an_error():
    with pytest.raises(DamagedFile):
        decode_image(FILES["JPEG"][: len(FILES["JPEG"]) // 2] + b"\xff\xd9")


def test_harmless_bytes_around_a_jpeg_are_not_damage():
    assert distance(FILES["JPEG"][:-2] + b"\0\0\xff\xd9trailer", PAGE) < 3


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (b"", EmptyFile),
        (b"<html>Not found</html>", UnsupportedFormat),
        (document(["a"]), UnsupportedFormat),
        (document(["a", "b"], "TIFF"), UnsupportedFormat),
    ],
    ids=["empty", "html", "pdf", "two pages"],
)
def test_what_is_not_one_image_says_so(data, error):
    with pytest.raises(error):
        decode_image(data)


def test_the_size_is_refused_from_the_header_alone():
    header = b"IHDR" + struct.pack(">IIBBBBB", 40_000, 40_000, 8, 2, 0, 0, 0)
    small = FILES["PNG"]
    with pytest.raises(ImageTooLarge, match="40000x40000"):
        decode_image(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def test_dpi_is_the_files_own_or_none():
    assert decode_image(encoded(PAGE, dpi=(300, 300))).dpi == 300
    assert [decode_image(FILES[format]).dpi for format in ("PNG", "TIFF", "JPEG")] == [None] * 3


@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 600), st.integers(0, 255)))
def test_any_mutation_is_an_image_or_bad_input(format, changes):
    data = bytearray(FILES[format])
    for place, value in changes.items():
        data[place] = value
    with contextlib.suppress(BadInput):
        assert decode_image(bytes(data), max_pixels=2_000_000).pixels.shape[2] == 3
