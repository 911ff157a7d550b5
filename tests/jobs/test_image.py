import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from naive.colours import lab
from PIL import ExifTags, Image, PngImagePlugin

import leiju

LANDSCAPE = Path(__file__).parents[2] / "examples" / "landscape.jpg"


@pytest.fixture(scope="module")
def photo():
    return Image.open(LANDSCAPE).reduce(3)


def errors(before, after):
    before, after = (np.asarray(image.convert("RGB")).astype(float) for image in (before, after))
    return np.linalg.norm(lab(before) - lab(after), axis=-1).mean(), np.sqrt(np.mean((before - after) ** 2))


@pytest.mark.parametrize(("mode", "k"), [("RGB", 4), ("RGB", 16), ("RGB", 64), ("L", 16), ("L", 64)])
def test_the_errors_are_true_and_below_those_of_pillow(photo, k, mode):
    picture = photo.convert(mode).convert("RGB")
    result = leiju.segment_image(picture, k=k)
    ours = errors(picture, result.image)
    assert (result.summary["delta_e"], result.summary["rgb_rmse"]) == pytest.approx(ours, abs=0.01)
    assert all(np.less(ours, errors(picture, picture.quantize(k, method=method))).all() for method in (0, 1, 2))


def test_the_picture_the_mask_and_the_palette_agree_at_any_thread_count(tmp_path, monkeypatch):
    result = leiju.segment_image(LANDSCAPE, k=5)
    result.save(tmp_path)
    mask = np.asarray(Image.open(tmp_path / "mask.png"))
    palette = np.loadtxt(tmp_path / "palette.csv", int, delimiter=",", skiprows=1, usecols=(2, 3, 4, 5), comments=None)
    assert (np.asarray(Image.open(tmp_path / "image.png").convert("RGB")) == palette[mask, :3]).all()
    assert np.bincount(mask.ravel()).tolist() == sorted(palette[:, 3], reverse=True)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (leiju.segment_image(LANDSCAPE, k=5).labels == mask).all()


def test_a_picture_of_few_colours_keeps_them_all_even_one_pixel():
    pixels = np.zeros((900, 900, 3), np.uint8)
    pixels[:300], pixels[777, 5] = (9, 80, 200), (255, 0, 0)
    result = leiju.segment_image(pixels, k=8)
    assert result.k == 3
    assert (result.palette[result.labels] == pixels).all()


@pytest.mark.parametrize("options", [{"k": 3}, {"method": "meanshift", "bandwidth": 30}])
def test_position_parts_two_regions_of_one_colour(options):
    pixels = np.repeat([[[200, 30, 30], [30, 30, 200], [200, 30, 30]]], 30, axis=1).repeat(20, axis=0)
    pixels = pixels + np.random.default_rng(0).integers(4, size=pixels.shape)
    labels = leiju.segment_image(pixels, position=1, **options).labels
    assert sorted(np.unique(part).tolist() for part in np.hsplit(labels, 3)) == [[0], [1], [2]]
    assert leiju.segment_image(pixels, method="meanshift").k == 2


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled_not_clipped(photo, tmp_path, suffix):
    grey = np.asarray(photo.convert("L"))
    Image.fromarray(grey.astype(np.uint16) * 257).save(path := tmp_path / f"deep.{suffix}")
    assert leiju.segment_image(path, k=6).image == leiju.segment_image(grey, k=6).image


def test_dim_sixteen_bit_values_keep_their_detail():
    assert leiju.segment_image(np.array([[100, 110, 120, 130]], np.uint16), k=4).k == 4


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "CMYK", "RGBA"])
def test_every_mode_reads_as_its_colours(photo, tmp_path, mode):
    photo.convert(mode).save(path := tmp_path / "picture.tif")
    assert leiju.segment_image(path, k=4).image == leiju.segment_image(Image.open(path).convert("RGB"), k=4).image


def test_transparent_pixels_take_no_colour_and_stay_transparent(photo, tmp_path):
    pixels = np.array(photo.convert("RGBA"))
    pixels[:, :80], pixels[:10, 80:, 3] = (255, 0, 255, 0), 128
    result = leiju.segment_image(pixels, k=6)
    result.save(tmp_path)
    assert (result.palette[:, 1] > 30).all()
    assert ((np.asarray(Image.open(tmp_path / "mask.png")) == 255) == (pixels[..., 3] == 0)).all()
    assert (np.asarray(Image.open(tmp_path / "image.png"))[..., 3] == pixels[..., 3]).all()
    keyed = photo.quantize(4)
    keyed.save(tmp_path / "keyed.gif", transparency=0)
    assert leiju.segment_image(tmp_path / "keyed.gif").k == 3


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_rotated_photo_comes_upright_and_loses_its_location(photo, tmp_path, suffix):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Lovelace"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (48, 51, 30), ExifTags.GPS.GPSMapDatum: "Lovelace"}
    text.add_text("Location", "Lovelace")
    path = tmp_path / f"photo.{suffix}"
    photo.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif.tobytes(), pnginfo=text, xmp=b"<x>Lovelace</x>")
    result = leiju.segment_image(path)
    assert errors(photo, result.image)[0] < 6
    for written in result.save(tmp_path / "out"):
        assert b"Lovelace" not in written.read_bytes()
        assert written.suffix != ".png" or not Image.open(written).getexif()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP"])
def test_a_truncated_picture_is_named_as_such(photo, tmp_path, format):
    photo.save(file := io.BytesIO(), format)
    (tmp_path / "cut").write_bytes(file.getvalue()[: file.tell() // 2])
    with pytest.raises(ValueError, match="cut short or damaged"):
        leiju.segment_image(tmp_path / "cut")


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path, side):
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "PNG")
    data = bytearray(file.getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(ValueError, match="80 million pixels"):
        leiju.segment_image(tmp_path / "huge.png")


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (Path(__file__), {}, "not a picture"),
        (np.zeros((4, 4, 7)), {}, "3 or 4 channels"),
        (np.zeros((4, 4, 4), np.uint8), {}, "wholly transparent"),
        (LANDSCAPE, {"k": 257}, "from 1 to 256"),
        (LANDSCAPE, {"k": 3, "method": "meanshift"}, "--bandwidth"),
        (LANDSCAPE, {"bandwidth": 9}, "needs --method meanshift"),
        (LANDSCAPE, {"position": -1}, "--position"),
    ],
)
def test_mistakes_are_named(image, options, cause):
    with pytest.raises(ValueError, match=cause):
        leiju.segment_image(image, **options)
