"""Read a picture as 8-bit colour, the right way up, and write one that carries nothing but its pixels."""

import io
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from leiju.files.sources import load_bytes
from leiju.notes import InputError, Note

Bytes = NDArray[np.uint8]

MAX_PIXELS = 80_000_000
# Pillow opens others too, but some only by running another program.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "GIF", "BMP", "PPM")
_TOO_LARGE = (
    f"The picture has more than {MAX_PIXELS // 10**6} million pixels, which is the limit. Scale it down first.",
    f"图片超过 {MAX_PIXELS // 10**4} 万像素的上限，请先缩小。",
)


class Picture(NamedTuple):
    """`pixels` has the shape (height, width, 3). `alpha` is None if all are opaque. `profile` is an RGB ICC profile."""

    pixels: Bytes
    alpha: Bytes | None
    profile: bytes | None
    notes: list[Note]


def read_picture(source: Any) -> Picture:
    """Read a path, "-" for standard input, a Pillow image or an array."""
    try:
        # Pillow warns of damaged metadata, which is dropped, and of sizes that are refused here.
        with warnings.catch_warnings(action="ignore"):
            return _decode(_open(source))
    except Image.DecompressionBombError:
        raise InputError(*_TOO_LARGE) from None
    except UnidentifiedImageError:
        formats = "JPEG, PNG, TIFF, WebP, AVIF, GIF, BMP, PPM"
        raise InputError(
            f"The file is not a picture in a format that can be read ({formats}), or its start is damaged.",
            f"该文件不是可读取的图片（{formats}），或文件开头已损坏。",
        ) from None
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(
            f"The picture is cut short or damaged ({error}). Copy or export it again.",
            f"图片不完整或已损坏（{error}）。请重新复制或导出。",
        ) from None


def _open(source: Any) -> Image.Image:
    if isinstance(source, str | os.PathLike):
        Image.init()
        return Image.open(io.BytesIO(load_bytes(source)), formats=[name for name in _FORMATS if name in Image.OPEN])
    if isinstance(source, Image.Image):
        return source
    array = np.asarray(source)
    if (
        array.dtype.kind not in "buif"
        or not array.size
        or not (array.ndim == 2 or array.shape[2:] in {(1,), (3,), (4,)})
    ):
        raise InputError(
            f"A picture is an array of numbers shaped (height, width), with 3 or 4 channels if any, not {array.shape}.",
            f"图片应是形状为（高，宽）或（高，宽，3 或 4）的数值数组，而不是 {array.shape}。",
        )
    _check_size(*array.shape[:2])
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.ndim == 2 and array.dtype != np.uint8:
        return Image.fromarray(array if array.dtype in (np.uint16, bool) else array.astype(np.float32))
    if not np.isfinite(array).all():
        raise InputError("The picture has values that are not finite.", "图片中含有非有限的数值。")
    return Image.fromarray(array if array.dtype == np.uint8 else _to_bytes(array, []))


def _check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(*_TOO_LARGE)


def _decode(image: Image.Image) -> Picture:
    _check_size(*image.size)
    notes, profile = [], image.info.get("icc_profile")
    if getattr(image, "is_animated", False) and image.format != "MPO":
        notes.append(Note("Only the first frame was used.", "只使用了第一帧。"))
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
        notes.append(Note("Turned upright, as the camera recorded.", "已按相机记录的方向转正。"))
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        shown = np.isfinite(values) & (values != image.info.get("transparency", np.nan))
        grey = _to_bytes(np.where(shown, values, values.flat[shown.argmax()] if shown.any() else 0), notes)
        image = Image.fromarray(np.dstack([grey, shown * np.uint8(255)]))
    elif image.mode == "CMYK":
        notes.append(Note("Converted from CMYK without a print profile.", "已从 CMYK 转换，未使用印刷色彩配置。"))
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
        if not alpha.any():
            raise InputError("The picture is wholly transparent.", "图片是完全透明的。")
    pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    is_rgb = isinstance(profile, bytes) and profile[16:20] == b"RGB "
    return Picture(pixels, None if alpha is None or alpha.min() == 255 else alpha, profile if is_rgb else None, notes)


def _to_bytes(values: NDArray[Any], notes: list[Note]) -> Bytes:
    """Scale the usual range of such values to 0..255, or their own range if they fill no usual one."""
    low, high = float(values.min()), float(values.max())
    usual = [65535] * (high > 16383) if values.dtype.itemsize == 2 else [1, 255, 65535 * (high > 16383)]
    if low >= 0 and (top := next((top for top in usual if high <= top), None)):
        low, high = 0, top
    elif low == high:
        low, high = min(low, 0), max(high, 65535)
    notes.append(
        Note(f"Values from {low:g} to {high:g} became 8-bit levels.", f"{low:g} 到 {high:g} 的数值已转换为 8 位色阶。")
    )
    return np.rint((values.astype(np.float32) - low) * (255 / (high - low))).astype(np.uint8)


def indexed(labels: Bytes, palette: Bytes) -> Image.Image:
    """Return a palette picture whose pixel values are the labels."""
    image = Image.fromarray(labels)
    image.putpalette(palette.tobytes())
    return image


def write_png(image: Image.Image, path: Path, profile: bytes | None = None) -> None:
    """Higher compression takes several times as long, for a tenth less."""
    image.save(path, "PNG", compress_level=2, icc_profile=profile)
