import os
import struct
import zlib
from io import BytesIO

import pytest
from PIL import Image, ImageCms

from agents.attachments.pictures import MOST_BYTES, is_image, prepare
from signoff.errors import Problem
from tests.attachments.samples import opened, picture, saved

RED = (255, 0, 0)


def prepared(data):
    result = prepare(BytesIO(data), "a.png")
    image = opened(result.data)
    assert (image.size, image.get_format_mimetype()) == (
        (result.width, result.height),
        result.media_type,
    )
    return image, result.notice


def claiming(width, height):
    """A PNG whose header promises that many pixels."""
    data = picture()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        *(("RGB", format) for format in ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "TIFF")),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("RGBA", "PNG"),
    ],
)
def test_red_stays_red_however_it_was_saved(mode, format):
    data = saved(Image.new("RGB", (40, 30), RED).convert(mode), format)
    image, notice = prepared(data)

    assert is_image(data, "no-suffix")
    assert (image.mode, image.size, notice) == ("RGB", (40, 30), "")
    assert image.getpixel((5, 5)) == pytest.approx(RED, abs=4)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bits_keep_their_shades(format):
    scan = Image.frombytes("I;16", (3, 1), struct.pack("<3H", 0, 32768, 65535))
    assert list(prepared(saved(scan, format))[0].tobytes()) == pytest.approx([0, 127, 255], abs=1)


@pytest.mark.parametrize(("ink", "ground"), [(0, 255), (255, 0)])
def test_a_drawing_on_nothing_stays_visible(ink, ground):
    drawing = Image.new("RGBA", (2, 1), (ink, ink, ink, 0))
    drawing.putpixel((0, 0), (ink, ink, ink, 255))
    assert list(prepared(saved(drawing))[0].tobytes()) == [ink] * 3 + [ground] * 3


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photograph_is_turned_upright_and_loses_its_metadata(format):
    photo = Image.new("RGB", (60, 20), "blue")
    photo.paste(RED, (0, 0, 30, 20))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "SecretCam"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = saved(photo, format, exif=exif, icc_profile=profile, comment="SecretPlace")

    image, notice = prepared(data)

    assert (image.size, notice) == ((20, 60), "")
    assert image.getpixel((10, 5)) == pytest.approx(RED, abs=12)
    assert not {"exif", "icc_profile", "comment"} & set(image.info)
    assert b"Secret" not in prepare(BytesIO(data), "a").data


def test_what_is_lost_is_said():
    frames = [Image.new("RGB", (8, 8), colour) for colour in (RED, "blue")]
    image, notice = prepared(saved(frames[0], "GIF", save_all=True, append_images=frames[1:]))
    assert (image.getpixel((0, 0)), notice) == (RED, "Only its first frame is shown.")

    assert prepared(picture(size=(300, 6000), format="JPEG"))[1] == (
        "Scaled down from 300x6000 to 100x2000 pixels."
    )
    assert prepared(picture(size=(9000, 1)))[0].size == (2000, 1)


def test_an_image_that_does_not_compress_is_brought_under_the_limit():
    noise = Image.frombytes("RGB", (900, 900), os.urandom(900 * 900 * 3))
    result = prepare(BytesIO(saved(noise, "BMP")), "a")
    assert (result.media_type, len(result.data) <= MOST_BYTES) == ("image/jpeg", True)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (claiming(9500, 9500), "more than 80,000,000 pixels"),
        (claiming(60_000, 60_000), "more than 80,000,000 pixels"),
        (picture(size=(400, 400))[:200], "damaged or incomplete"),
        (picture(size=(400, 400), format="JPEG")[:-900], "damaged or incomplete"),
        (b"\x89PNG\r\n\x1a\n", "damaged or incomplete"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC image, which is not supported"),
        (b"<svg onload='alert(1)'/>", "is not a JPEG, PNG"),
    ],
    ids=range(7),
)
def test_a_bad_image_is_refused_with_its_cause(data, cause):
    with pytest.raises(Problem, match=cause):
        prepare(BytesIO(data), "a.png")


def test_text_that_starts_like_a_bitmap_is_no_image():
    assert not is_image(b"BMI,weight,height\n22,70,178\n", "patients.csv")
