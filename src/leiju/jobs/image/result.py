"""What `leiju.segment_image` returns."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from leiju.files.output import WRITERS, Writer
from leiju.files.pictures import Bytes, Picture, indexed, write_png
from leiju.files.table import TEXT, Table
from leiju.jobs.outcome import Outcome
from leiju.jobs.settings import Format
from leiju.plot.figures import colour
from leiju.report.page import render

_PREVIEW = 900
_SWATCH, _ACROSS = 48, 16


@dataclass(frozen=True, repr=False, eq=False)
class SegmentedImage(Outcome):
    """A picture in a few colours. In Jupyter it shows itself as the report.

    Attributes
    ----------
    labels : ndarray of uint8, of shape (height, width)
        Each pixel's segment, from 0 for the largest. 255 where the picture is wholly transparent.
    palette : ndarray of uint8, of shape (k, 3)
        Each segment's red, green and blue.
    summary : dict
        All that the report shows, as in `summary.json`.
    """

    labels: Bytes
    palette: Bytes
    _picture: Picture

    @property
    def k(self) -> int:
        """The number of segments."""
        return len(self.palette)

    @property
    def image(self) -> Image.Image:
        """The picture in the palette's colours: RGBA if the input has transparency, and else a palette picture."""
        return _with_alpha(indexed(self.labels, self.palette), self._picture.alpha)

    def page(self) -> str:
        step, picture = -(-max(self.labels.shape) // _PREVIEW), self._picture
        labels, alpha = self.labels[::step, ::step], None if picture.alpha is None else picture.alpha[::step, ::step]
        pictures = [Image.fromarray(picture.pixels[::step, ::step]), indexed(labels, self.palette), self._mask(labels)]
        before, after, mask = (self._address(_with_alpha(image, alpha)) for image in pictures)
        return render("image.html", self.summary, {}, before=before, after=after, mask=mask)

    def _files(self, format: Format) -> Mapping[str, Writer]:
        clusters, profile = self.summary["clusters"], self._picture.profile
        columns = {
            "cluster": np.arange(self.k),
            "colour": np.array([cluster["name"] for cluster in clusters], TEXT),
            **dict(zip(("red", "green", "blue"), self.palette.T.astype(np.intp), strict=True)),
            "pixels": np.array([cluster["size"] for cluster in clusters]),
            "share": np.round([cluster["share"] for cluster in clusters], 6),
        }
        table = Table(list(columns), list(columns.values()), np.arange(self.k))
        return {
            "image.png": lambda path: write_png(self.image, path, profile),
            "mask.png": lambda path: write_png(self._mask(self.labels), path),
            "palette.png": lambda path: write_png(self._swatches(), path, profile),
            f"palette.{format}": lambda path: WRITERS[format](table, path),
        }

    def _mask(self, labels: Bytes) -> Image.Image:
        """The labels themselves, with colours by which a viewer tells them apart."""
        plain = np.array([ImageColor.getrgb(colour(label)) for label in range(256)])
        lighter = (np.arange(256) // 10 * 0.38 % 0.8)[:, None]
        colours = plain + (255 - plain) * lighter
        colours[self.k :] = 255
        return indexed(labels, colours[: self.k if self._picture.alpha is None else 256].astype(np.uint8))

    def _swatches(self) -> Image.Image:
        across = min(self.k, _ACROSS)
        cells = np.zeros((-(-self.k // across) * across, 4), np.uint8)
        cells[: self.k] = np.column_stack([self.palette, np.full(self.k, 255)])
        return Image.fromarray(cells.reshape(-1, across, 4).repeat(_SWATCH, axis=0).repeat(_SWATCH, axis=1))

    def _address(self, image: Image.Image) -> str:
        file, format = io.BytesIO(), "jpeg" if image.mode == "RGB" else "png"
        image.save(file, format, quality=88, compress_level=2, icc_profile=self._picture.profile)
        return f"data:image/{format};base64,{base64.b64encode(file.getvalue()).decode()}"


def _with_alpha(image: Image.Image, alpha: Bytes | None) -> Image.Image:
    if alpha is None:
        return image
    image = image.convert("RGB")
    image.putalpha(Image.fromarray(alpha))
    return Image.composite(image, Image.new("RGBA", image.size), Image.fromarray(alpha > 0))
