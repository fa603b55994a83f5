"""From an image as people have it to one that every provider takes."""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from django.conf import settings
from PIL import Image, ImageChops, ImageCms, ImageOps, ImageStat

from signoff.errors import Invalid, Problem, TooLarge

# One copy serves a model and all its fallbacks, so these meet the strictest provider's limits.
LONGEST_EDGE = 2000
MOST_BYTES = 1_500_000

# Pillow's other readers are little used, and one of them runs Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "TIFF", "BMP")
_PHOTOGRAPHS = ("JPEG", "MPO", "AVIF")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftypavi[fs]|II\*\0|MM\0\*|BM....\0{4}",
    re.DOTALL,
)
_HEIC = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1(?!.{0,24}avif))", re.DOTALL)
_SUFFIX = re.compile(r"\.(jpe?g|png|gif|webp|avif|tiff?|bmp|hei[cf])$", re.IGNORECASE)
_QUALITIES = (88, 75, 60)

# A decoded image can take hundreds of megabytes.
_decoding = threading.BoundedSemaphore(2)


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes
    media_type: str
    width: int
    height: int
    notice: str


def is_image(start: bytes, name: str) -> bool:
    """Whether a file's first bytes or its name say that it is one."""
    return bool(_SIGNATURE.match(start) or _HEIC.match(start) or _SUFFIX.search(name))


def prepare(file: IO[bytes], name: str) -> Picture:
    """Upright, in sRGB, without metadata and within the limits. Raises a ``Problem``."""
    file.seek(0)
    start = file.read(64)
    if _HEIC.match(start):
        detail = f"{name} is a HEIC image, which is not supported. Save it as JPEG or PNG."
        raise Invalid("unsupported_image", detail)
    try:
        with _decoding, Image.open(file, formats=_FORMATS) as image:
            return _prepare(image, name)
    except Image.DecompressionBombError:
        raise _too_many_pixels(name) from None
    except Problem:
        raise
    except Exception:  # On a damaged file, Pillow's readers raise errors of a dozen kinds.
        if _SIGNATURE.match(start):
            raise Invalid("corrupt_file", f"{name} is a damaged or incomplete image.") from None
        detail = f"{name} is not a JPEG, PNG, GIF, WebP, AVIF, TIFF or BMP image."
        raise Invalid("unsupported_image", detail) from None


def _prepare(source: Image.Image, name: str) -> Picture:
    if source.width * source.height > settings.LIMITS.image_pixels:
        raise _too_many_pixels(name)
    notices = []
    # A camera's further frames are previews and depth maps.
    if source.format != "MPO" and getattr(source, "is_animated", False):
        notices.append(f"Only its first {'page' if source.format == 'TIFF' else 'frame'} is shown.")
    edges = sorted(source.size)
    source.draft(None, (LONGEST_EDGE, LONGEST_EDGE))
    ImageOps.exif_transpose(source, in_place=True)
    image = _in_eight_bits(source)
    image.thumbnail((LONGEST_EDGE, LONGEST_EDGE), Image.Resampling.LANCZOS)
    image = _in_srgb(image, source.info.get("icc_profile"))
    image.info = {}
    while not (encoded := _encode(image, lossless=source.format not in _PHOTOGRAPHS)):
        image.thumbnail((max(image.size) * 3 // 4,) * 2, Image.Resampling.LANCZOS)
    if max(image.size) < edges[1]:
        width, height = edges if image.width < image.height else reversed(edges)
        notices.append(f"Scaled down from {width}x{height} to {image.width}x{image.height} pixels.")
    return Picture(*encoded, image.width, image.height, " ".join(notices))


def _in_eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # A plain conversion clips at 255, which leaves a 16-bit scan white.
        image = image.convert("F")
        brightest = image.getextrema()[1]
        assert isinstance(brightest, float)
        scale = 255 / (brightest or 1)
        return image.point(lambda value: value * scale).convert("L")
    if image.has_transparency_data:
        return image.convert("RGBA")
    if image.mode in ("RGB", "L", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode == "RGBA":
        image = _on_a_ground(image)
    if profile and image.mode != "L":
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB")
            image = converted or image
    return image.convert("L" if image.mode == "L" else "RGB")


def _on_a_ground(image: Image.Image) -> Image.Image:
    """Servers drop transparency in different ways, and black on clear then comes out all black."""
    opacity = image.getchannel("A")
    ink = ImageChops.darker(ImageChops.invert(image.convert("L")), opacity)
    is_white = ImageStat.Stat(ink).extrema[0][1] < 32
    ground = Image.new("RGB", image.size, "black" if is_white else "white")
    ground.paste(image, mask=opacity)
    return ground


def _encode(image: Image.Image, *, lossless: bool) -> tuple[bytes, str] | None:
    """The best form that is small enough. Local servers read only PNG and JPEG."""
    forms = [("PNG", 0)] * lossless + [("JPEG", quality) for quality in _QUALITIES]
    for format, quality in forms:
        buffer = BytesIO()
        image.save(buffer, format, quality=quality)
        if buffer.tell() <= MOST_BYTES:
            return buffer.getvalue(), f"image/{format.lower()}"
    return None


def _too_many_pixels(name: str) -> TooLarge:
    limit = settings.LIMITS.image_pixels
    return TooLarge("image_too_large", f"{name} has more than {limit:,} pixels. Scale it down.")
