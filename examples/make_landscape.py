"""Write landscape.jpg: invented hills under an evening sky."""

from pathlib import Path

import numpy as np
from PIL import Image

# The height of each ridge as a share of the picture's, how much it rolls, and its colour.
RIDGES = [(0.55, 0.06, (96, 92, 140)), (0.68, 0.05, (52, 104, 96)), (0.82, 0.04, (120, 150, 52))]


def landscape(width: int, height: int, seed: int = 0) -> Image.Image:
    random = np.random.default_rng(seed)
    y, x = np.linspace(0, 1, height, dtype="f")[:, None, None], np.linspace(0, 1, width, dtype="f")[:, None]
    from_sun = np.hypot((x - 0.7) * width / height, y - 0.36)
    pixels = (1 - y / 0.6) * np.float32([60, 110, 200]) + y / 0.6 * np.float32([250, 170, 120])
    pixels = np.where(from_sun < 0.07, np.float32([255, 240, 180]), pixels + 70 * np.exp(-6 * from_sun))
    for level, roll, colour in RIDGES:
        ridge = level + roll * sum(np.sin(x * 5 * wave + random.uniform(0, 7)) / wave for wave in (1, 2, 5))
        pixels = np.where(y > ridge, np.float32(colour) * (1.1 - 1.6 * (y - ridge)), pixels)
    return Image.fromarray((pixels + 3 * random.standard_normal(pixels.shape, "f")).clip(0, 255).astype(np.uint8))


if __name__ == "__main__":
    landscape(480, 320).save(Path(__file__).with_name("landscape.jpg"), quality=85)
