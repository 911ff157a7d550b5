"""Picture two parts of the report on examples/customers.csv, in each language. It needs Playwright and Chromium."""

import io
import shutil
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import leiju

HERE = Path(__file__).parent
WIDTH = 780


def side_by_side(page):
    """Return the top of the page, down to the first rules of thumb, and beside it the map."""
    page.wait_for_selector("#map .main-svg")
    rule, section, chart = (page.locator(part).first.bounding_box() for part in [".rule", "section:has(#map)", "#map"])
    height = round(rule["y"] + rule["height"] + 5)
    picture = Image.new("RGB", (2 * WIDTH, height), "white")
    for corner, top, bottom in [((0, 0), 0, height), ((WIDTH, 14), section["y"] + 4, chart["y"] + chart["height"])]:
        part = page.screenshot(clip={"x": 0, "y": top, "width": WIDTH, "height": bottom - top}, full_page=True)
        picture.paste(Image.open(io.BytesIO(part)), corner)
    return ImageOps.expand(picture, 2, "#d9dee3")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for lang, name in [("en", "report.png"), ("zh", "report.zh.png")]:
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.set_default_timeout(0)
        page.set_content(leiju.cluster(HERE.parents[1] / "examples/customers.csv", lang=lang).page())
        picture = side_by_side(page).quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        picture.save(HERE / name, optimize=True)
