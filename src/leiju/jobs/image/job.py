"""From a picture to its segments and its palette."""

import os
from pathlib import Path
from typing import Any

from leiju.files.pictures import read_picture
from leiju.jobs.image.options import ImageOptions
from leiju.jobs.image.palette import Painting, paint
from leiju.jobs.image.result import SegmentedImage
from leiju.jobs.outcome import as_plain, paths_among
from leiju.jobs.settings import language_of
from leiju.notes import Note, Progress, count


def segment_image(image: Any, *, progress: Progress | None = None, **options: Any) -> SegmentedImage:
    """Reduce a picture to a few colours, or cut it into regions of like colour.

    Parameters
    ----------
    image : path, Pillow image or array
        A file may be JPEG, PNG, TIFF, WebP, AVIF, GIF, BMP or PPM, of up to 80 million pixels. An array has the shape
        (height, width), perhaps with 3 or 4 channels.
    progress : callable, optional
        Called as each stage begins, with a note whose `en` and `zh` describe it.
    k : int, default=16
        The number of colours, up to 256.
    method : {"kmeans", "meanshift"}, default="kmeans"
    position : float, default=0
        How much a pixel's place counts. At 1, the picture's longer side counts as much as black against white.
    bandwidth : float, default=12
        For mean shift, the radius of a colour, in ΔE.
    seed, lang
        As for `leiju.cluster`.

    Returns
    -------
    SegmentedImage
        With `labels`, `palette`, `image`, `summary` and `save(folder)`.

    Raises
    ------
    ValueError
        If the picture cannot be read. The message names the cause.

    Examples
    --------
    >>> import leiju
    >>> result = leiju.segment_image([[[250, 0, 0], [240, 0, 0], [245, 0, 0], [0, 0, 255]]], k=2)
    >>> result.labels.tolist(), result.palette.tolist()
    ([[0, 0, 0, 1]], [[245, 0, 0], [0, 0, 255]])
    """
    settings, tell = ImageOptions.from_python(options), progress or (lambda note: None)
    tell(Note("Reading the picture", "读取图片"))
    picture = read_picture(image)
    tell(Note("Choosing the colours", "选择颜色"))
    painting = paint(picture, settings)

    path = os.fspath(image) if isinstance(image, str | os.PathLike) else None
    source = Path(path).name if path and path != "-" else None
    lang, (height, width) = settings.lang or language_of([source or ""]), painting.labels.shape
    summary = {
        "source": source,
        "lang": lang,
        "width": width,
        "height": height,
        "k": len(painting.palette),
        "method": settings.method,
        "position": settings.position,
        "headline": [note.say(lang) for note in _headline(painting, settings)],
        "delta_e": painting.delta_e,
        "rgb_rmse": painting.rmse,
        "transparent": width * height - painting.sizes.sum(),
        "clusters": [
            {
                "cluster": i,
                "name": f"#{rgb.tobytes().hex()}",
                "rgb": rgb,
                "size": size,
                "share": size / painting.sizes.sum(),
            }
            for i, (rgb, size) in enumerate(zip(painting.palette, painting.sizes, strict=True))
        ],
        "sampled": painting.sampled,
        "reading": [note.say(lang) for note in picture.notes],
        "seed": settings.seed,
        "command": settings.command("image", "leiju.segment_image", [path] if path else []).replace(
            "(table", "(image", not path
        ),
    }
    return SegmentedImage(
        painting.labels, painting.palette, picture, summary=as_plain(summary), sources=paths_among(image)
    )


def _headline(painting: Painting, options: ImageOptions) -> list[Note]:
    (height, width), k, error = painting.labels.shape, len(painting.palette), painting.delta_e
    noun, zh = ("segment", "个区域") if options.position else ("colour", "种颜色")
    notes = [
        Note(f"The {width} × {height} picture in {count(k, noun)}.", f"{width} × {height} 的图片归为 {k} {zh}。"),
        Note(
            f"The largest covers {painting.sizes[0] / painting.sizes.sum():.0%} of it.",
            f"最大的占 {painting.sizes[0] / painting.sizes.sum():.0%}。",
        ),
        Note(
            f"On average a pixel's colour changed by {error:.1f} ΔE; about 2 is just noticeable.",
            f"每个像素的颜色平均改变了 {error:.1f} ΔE；约 2 ΔE 为刚能察觉的差别。",
        )
        if painting.rmse
        else Note("No pixel changed its colour.", "所有像素的颜色都没有改变。"),
    ]
    if options.k and k < options.k:
        notes.append(
            Note(f"There were too few different colours for {options.k}.", f"不同的颜色太少，不足 {options.k} 种。")
        )
    return notes
