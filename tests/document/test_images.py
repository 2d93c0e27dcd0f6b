"""Images decode to the pixels that a viewer shows, and damage is reported."""

import contextlib
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from ocrtet_client import BadInput, DamagedFile, EmptyFile, ImageTooLarge, UnsupportedFormat
from ocrtet_document.images.decoding import decode_image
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
@pytest.mark.parametrize("fraction", [0.1, 0.5])
def test_a_file_that_lacks_half_or_more_is_an_error(format, fraction):
    with pytest.raises(DamagedFile, match="again"):
        decode_image(FILES[format][: int(fraction * len(FILES[format]))])


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_that_lacks_its_end_is_read_with_a_warning_or_refused(format):
    page = draw(sentences(20, words=2))
    data = encoded(page, format)
    if format not in ("JPEG", "PNG", "BMP", "PPM"):  # the others cannot be decoded in part
        with pytest.raises(DamagedFile):
            decode_image(data[: int(0.85 * len(data))])
        return
    picture = decode_image(data[: int(0.85 * len(data))])
    (warning,) = picture.warnings
    (_, top), _, (_, bottom), _ = warning.box
    assert warning.code == "damaged_image" and 0.1 < (bottom - top) / page.height < 0.25
    kept = np.ones(page.height, bool)
    kept[max(0, top - 16) : bottom + 2] = False
    assert np.abs(picture.pixels[kept].astype(int) - np.asarray(page)[kept]).mean() < 3
    assert picture.pixels[top : bottom + 1].min() > 250


def test_damage_that_loses_no_row_is_a_warning_too():
    png, jpeg = bytearray(FILES["PNG"]), FILES["JPEG"]
    png[-13] ^= 1  # the checksum of the pixels
    middle = len(jpeg) * 9 // 10
    for data in (jpeg[:-2], bytes(png), FILES["PNG"][:-12], jpeg[:middle] + jpeg[middle + 40 :]):
        assert [warning.code for warning in decode_image(data).warnings] == ["damaged_image"]
    assert [decode_image(data).warnings for data in FILES.values()] == [()] * len(FILES)


def test_the_box_of_the_lost_part_follows_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(draw(sentences(20, words=2)), "JPEG", exif=exif.tobytes())
    picture = decode_image(data[: int(0.85 * len(data))])
    (left, top), _, (right, bottom), _ = picture.warnings[0].box
    assert (left, top, bottom) == (0, 0, len(picture.pixels) - 1) and right < 250


def test_a_progressive_jpeg_with_only_its_first_scans_is_an_error():
    data = encoded(PAGE, "JPEG", progressive=True)
    with pytest.raises(DamagedFile):
        decode_image(data[: len(data) // 4])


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
