import pytest
from journeys import commuter, fleet, table, town

import leiju

SCRIPT, PICTURE = "</script><script>window.ran=1</script>", "=1+1<img src=x onerror=window.ran=1>"


@pytest.mark.parametrize(("lang", "width"), [("en", 1200), ("zh", 360)])
def test_the_map_draws_offline_fits_the_screen_and_names_stay_text(browser, tmp_path, lang, width):
    night = town.night_shift(town.Diary((4400, -2400), seed=1), 14)
    columns = fleet(**{SCRIPT: table(commuter()), PICTURE: table(night)})
    result = leiju.find_places(columns, timezone="Asia/Shanghai", lang=lang)
    report = result.save(tmp_path)[-1]
    assert f"'{PICTURE}" in (tmp_path / "people.csv").read_text("utf-8")

    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
    page.goto(report.as_uri())
    page.wait_for_selector("#map .point")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".card h3").all_inner_texts() == [SCRIPT, PICTURE]
    assert page.locator(".week").count() == 4
    assert ("private addresses" if lang == "en" else "私人住址") in page.inner_text("header")

    def routes_shown():
        return set(page.evaluate("drawing.data.filter(t => t.meta >= 0 && (t.opacity ?? 1) === 1).map(t => t.meta)"))

    assert routes_shown() == set(range(5))
    page.select_option("#vehicle", index=2)
    assert routes_shown() == {route["route"] for route in result.summary["map"][2]["routes"]} < set(range(5))
    page.locator("table [data-route='1']").click()  # The other vehicle's.
    assert routes_shown() == {1}
    before = page.evaluate("drawing.layout.xaxis.range")
    page.locator("[data-zoom='2']").click()
    assert page.evaluate("drawing.layout.xaxis.range")[1] > before[1]
    assert page.evaluate("window.ran") is None
    assert page.locator("img, a[*|href], a[href]").count() == 0
    assert events == [report.as_uri()]
