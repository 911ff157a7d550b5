"""Colour error beside Pillow's, and the whole command's time: python -m benchmarks.pictures [PICTURE ...]."""

import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

import leiju

ROOT = Path(__file__).parents[1]
lab = runpy.run_path(str(ROOT / "tests/naive/colours.py"))["lab"]


def errors(before: Image.Image, after: Image.Image) -> str:
    a, b = (np.asarray(image.convert("RGB")).astype(float) for image in (before, after))
    return f"{np.linalg.norm(lab(a) - lab(b), axis=-1).mean():.2f} / {np.sqrt(np.mean((a - b) ** 2)):.2f}"


def main() -> None:
    pictures = {name: Image.fromarray(load_sample_image(name)) for name in ("china.jpg", "flower.jpg")}
    pictures |= {Path(path).name: Image.open(path).convert("RGB") for path in sys.argv[1:]}
    print(
        "| Picture | leiju | Median cut | Maximum coverage | Fast octree | Median cut, `kmeans=100` |\n"
        + "|---" * 6
        + "|"
    )
    for name, picture in pictures.items():
        theirs = [*(picture.quantize(16, method=method) for method in range(3)), picture.quantize(16, kmeans=100)]
        print(
            f"| {name} | {' | '.join(errors(picture, one) for one in [leiju.segment_image(picture).image, *theirs])} |"
        )

    grain = np.random.default_rng(0).integers(-8, 9, (3000, 4000, 3), dtype=np.int16)
    large = Image.fromarray((pictures["china.jpg"].resize((4000, 3000)) + grain).clip(0, 255).astype(np.uint8))
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("jpg", "png"):
            large.save(path := f"{folder}/large.{suffix}", quality=92, compress_level=1)
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "leiju", "image", path, "-o", f"{folder}/out"], check=True, capture_output=True
            )
            print(f"12 megapixels, {suffix}: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
