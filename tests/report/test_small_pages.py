import numpy as np
import pytest
from PIL import Image

import leiju

SCRIPT, PICTURE = "</script><script>window.ran=1</script>", "=1+1<img src=x onerror=window.ran=1>"


def results(job, lang, folder):
    values = np.random.default_rng(0).normal(90, 6, (2, 60)).round(1)
    if job == "sizes":
        table = {SCRIPT: values[0], PICTURE: values[1]}
        return leiju.size_chart(table, columns=list(table), tolerance=5, k=3, lang=lang)
    if job == "outliers":
        return leiju.find_outliers({PICTURE: [900, *values[0, 1:]], "kind": [SCRIPT, PICTURE] * 30}, lang=lang)
    Image.fromarray(values.astype(np.uint8)).save(path := folder / "a&amp;b.png")
    return leiju.segment_image(path, lang=lang)


@pytest.mark.parametrize(("lang", "width"), [("en", 1200), ("zh", 360)])
@pytest.mark.parametrize("job", ["sizes", "outliers", "image"])
def test_the_page_draws_offline_fits_the_screen_and_names_stay_text(browser, tmp_path, job, lang, width):
    report = results(job, lang, tmp_path).save(tmp_path / "out")[-1]
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
    page.goto(report.as_uri())
    page.wait_for_selector("figure img" if job == "image" else ".chart .point")
    assert ("a&amp;b.png" if job == "image" else PICTURE) in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 3 * (job == "image")
    assert page.evaluate("window.ran") is None
    assert events == [report.as_uri()]
    assert not any(",=1+1" in path.read_text("utf-8") for path in report.parent.glob("*.csv"))
