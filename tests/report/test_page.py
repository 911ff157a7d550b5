import zipfile

import numpy as np
import pytest
from tables import as_csv, as_rows, drives, saved, shoppers

import leiju

SCRIPT = "</script><script>window.ran=1</script>"
LINK = '<a href="x">y</a>$z$'
PICTURE = "<img src=x onerror=window.ran=1>"


@pytest.mark.parametrize(("lang", "width"), [("en", 1200), ("zh", 360)])
def test_the_page_draws_offline_fits_the_screen_and_runs_no_cell(browser, tmp_path, lang, width):
    table, groups = shoppers()
    rows = as_rows(
        {SCRIPT: table["income"], LINK: table["visits"], "kind": np.array([PICTURE, "%{x}", "<!--"])[groups]}
    )
    result = leiju.cluster(saved(tmp_path, as_csv(rows), f"{PICTURE}.csv"), lang=lang)
    report = result.save(tmp_path / "out")[-1]

    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
    page.goto(report.as_uri())
    page.wait_for_selector("#sses .point")
    assert page.locator("#map .point").count() == 120 + result.k
    assert page.locator(".card").count() == result.k
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.inner_text("h1") == result.summary["headline"][0]

    page.locator("#map .point").first.hover(force=True)
    page.wait_for_selector("#map .hovertext")
    assert page.evaluate("window.ran") is None
    assert page.locator("img, a[*|href], a[href]").count() == 0
    assert all(text in page.inner_text("body") for text in (SCRIPT, LINK, PICTURE))
    assert LINK in page.locator("#drivers").text_content()

    page.locator(".legend button").first.click()
    assert page.locator("#map .point").count() == 80 + result.k
    assert events == [report.as_uri()]


def pages():
    table, groups = shoppers()
    table = {SCRIPT: table["income"], LINK: table["visits"], "kind": np.array([PICTURE, "%{x}", "<!--"])[groups]}
    log = drives()[0]
    log = {SCRIPT: log["time"], LINK: log["speed"], "van": np.strings.add(log["van"], PICTURE)}
    moved = table | {LINK: table[LINK] * 9, "kind": [SCRIPT] * 120}
    return {
        "sweep": lambda: leiju.cluster(table, eps=0.15, lang="zh"),
        "condensed": lambda: leiju.cluster(table, method="hdbscan"),
        "timeline": lambda: leiju.cluster(log, order=SCRIPT, group="van", k=3),
        "drift": lambda: leiju.cluster(table, method="kmeans").model.assign(moved),
    }


@pytest.mark.parametrize("part", pages())
def test_the_parts_of_other_methods_and_of_drift_fit_a_phone_and_run_no_cell(browser, tmp_path, part):
    report = pages()[part]().save(tmp_path)[-1]
    page, events = browser.new_page(viewport={"width": 360, "height": 800}), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
    page.goto(report.as_uri())
    page.wait_for_selector(".changed" if part == "drift" else f"#{part} .scatterlayer .trace", state="attached")
    assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]
    assert page.locator("img, a[*|href], a[href]").count() == 0
    assert events == [report.as_uri()]


def test_the_page_holds_no_cell_of_a_column_of_identifiers_or_free_text(tmp_path):
    table, _ = shoppers()
    result = leiju.cluster(table | {"email": [f"someone{i}@shop.example" for i in range(120)]})
    _, model, *others = result.save(tmp_path)
    assert not any(b"shop.example" in path.read_bytes() for path in others)
    assert b"shop.example" not in zipfile.ZipFile(model).read("model.json")
