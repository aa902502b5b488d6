"""The page in real headless Chromium, used as an analyst would use it."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import alias_em
from tests.helpers import lacking, read_csv, rule, write_csv
from tests.page_client import serve, small_project  # noqa: F401

PATIENCE = 120_000  # milliseconds: the first run compiles


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        lacking("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens tabs, none of which may throw, break the page's own policy, or ask another server for anything."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 740}), []
    context.set_default_timeout(PATIENCE)

    def open_tab(client, view=""):
        tab, own = context.new_page(), (client.address, f"blob:{client.address}")
        tab.on("pageerror", faults.append)
        tab.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.goto(f"{client.url}#{view}")
        return tab

    yield open_tab
    context.close()
    assert not faults


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).first.click()


def answer(tab, entity, numbers):
    for number in numbers:
        expect(tab.locator(".answered")).to_have_text(re.compile(f"^{number} answer"))
        left, right = (text.removeprefix("Row ") for text in tab.locator(".pair thead th").all_inner_texts()[1:3])
        tab.keyboard.press("y" if entity[left] == entity[right] else "n")
    expect(tab.locator(".answered")).to_have_text(re.compile(f"^{numbers[-1] + 1} answer"))


def save(tab):
    press(tab, "Save")
    expect(tab.locator(".draft-bar")).to_contain_text("Saved.")
    return alias_em.show().text


def test_the_whole_journey(serve, visit, people, people_files):  # noqa: F811
    tab, entity = visit(serve("people.csv", id="id")), dict(people[1].astype(str).to_numpy())

    expect(tab.locator("tr", has_text="dob")).to_contain_text("1900-01-01")
    tab.get_by_label("Kind of city").select_option("left out")
    press(tab, "Apply 1 change")
    expect(tab.get_by_text("7 of 9 columns are compared")).to_be_visible()
    tab.get_by_role("link", name="Start labelling").click()

    answer(tab, entity, range(5))
    tab.keyboard.press("u")
    answer(tab, entity, range(4, 40))
    expect(tab.locator(".label-progress")).to_contain_text("The last ten answers moved")
    expect(tab.locator(".voter")).to_have_count(3)
    assert (
        tab.locator("div.twig.lit").all_inner_texts()[0].lower().endswith(tab.locator(".voter .tag").first.inner_text())
    )
    press(tab, "Review answers")
    for _ in range(2):  # change the newest, and change it back
        other = tab.locator(".pair-card").first.locator("[aria-pressed=false]")
        said = other.inner_text()
        other.click()
        expect(tab.locator(".pair-card").first.locator("[aria-pressed=true]")).to_have_text(said)
    press(tab, "Close")
    press(tab, "Learn the rules")

    tab.locator(".node.duplicate").first.click()
    learned = alias_em.show().text
    assert '"city"' not in learned
    press(tab, "Flip to distinct")
    expect(tab.locator(".draft-bar .tag.lost")).to_contain_text("parted")
    press(tab, "See them")
    expect(tab.locator("dialog")).to_contain_text("Examples that are parted")
    press(tab, "Close")
    tab.locator(".node").first.click()
    press(tab, "Prune to distinct")
    press(tab, "Split…")
    tab.locator(".suggestion").first.click()
    expect(tab.get_by_role("button", name="Prune to distinct")).to_be_visible()
    edited = save(tab)
    assert edited != learned
    press(tab, "Learn again")
    press(tab, "Keep mine")
    assert alias_em.show().text == edited
    tab.get_by_role("tab", name="Versions").click()
    tab.get_by_role("button", name="Restore").last.click()
    expect(tab.locator(".version").first).to_contain_text("Restored from version 1")
    assert alias_em.show().text == learned

    tab.get_by_role("link", name="See the results").click()
    press(tab, "Run")
    boxes, clusters = tab.get_by_role("checkbox"), tab.locator(".figure b").nth(1)
    boxes.nth(0).check()
    boxes.nth(1).check()
    tab.locator(".draft-bar").get_by_role("button", name="Why?").click()
    expect(tab.locator("dialog h2")).to_contain_text("together")
    press(tab, "Close")
    boxes.nth(1).uncheck()
    before = int(clusters.inner_text())
    press(tab, "Split off")
    expect(clusters).not_to_have_text(str(before))
    tab.get_by_label("Search").fill("no such words")
    expect(tab.get_by_text("Nothing was found")).to_be_visible()
    for label, name in (("cluster (CSV)", "out.csv"), ("merged", "merged.csv"), ("report", "report.html")):
        tab.get_by_text("Download", exact=True).click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name=label).click()
        download.value.save_as(name)
    assert alias_em.evaluate("out.csv", "truth.csv", id="id").f1 > 0.85
    assert len(read_csv("merged.csv")) - 1 == int(clusters.inner_text())
    assert "<svg" in Path("report.html").read_text()

    tab.get_by_role("link", name="Audit").click()
    answer(tab, entity, range(20))
    expect(tab.locator("aside")).to_contain_text("95% interval")


def test_the_drawing_and_the_text_stay_in_step(serve, visit, small_project):  # noqa: F811
    tab = visit(serve("list.csv", id="id"), "rules")
    chart = tab.locator(".chart").bounding_box()
    tab.mouse.move(chart["x"] + chart["width"] * 0.85, chart["y"] + 40)
    tab.mouse.down()
    tab.mouse.move(chart["x"] + chart["width"] * 0.95, chart["y"] + 40)
    tab.mouse.up()
    expect(tab.locator(".draft-bar")).to_contain_text("1 pair parted")
    tab.get_by_role("tab", name="Text").click()
    text = tab.get_by_label("rules.txt")
    expect(text).to_have_value(re.compile(r'edit\("name"\) >= 0\.9[4-6]'))

    text.fill(rule('same("cty")'))
    expect(tab.locator(".banner.bad")).to_contain_text('Did you mean "city"')
    expect(tab.get_by_role("button", name="Save")).to_be_disabled()
    text.fill(rule('same("city")', "# mine"))
    expect(tab.locator(".canvas")).to_contain_text("City is the same?")
    tab.reload()
    tab.get_by_label("Function").select_option('edit("name")')
    expect(tab.locator(".canvas")).to_contain_text("Name is spelt")
    press(tab, "Pin")
    expect(tab.locator(".canvas")).to_contain_text("pinned")
    tab.get_by_role("tab", name="Always / never").click()
    tab.get_by_label("Test").select_option("differs")
    press(tab, "Never duplicates")
    expect(tab.get_by_role("button", name="Remove", exact=True)).to_be_visible()
    saved = save(tab)
    assert all(part in saved for part in ("# mine", "# pinned", 'never = [present("name") and not same("name")]'))


def test_the_dial_moves_the_thresholds_and_shows_the_margin(serve, visit, small_project):  # noqa: F811
    first = alias_em.show().text
    tab = visit(serve("list.csv", id="id"), "rules")
    expect(tab.locator(".plain")).to_have_text(alias_em.show().plain())
    expect(tab.locator(".dial")).to_contain_text("1 pair joined")
    slider = tab.get_by_label("Careful or generous")
    slider.press("ArrowLeft")
    expect(tab.locator(".panel")).to_contain_text("Turning 1 notch more careful parts 1 pair")
    expect(tab.locator(".panel .pair-card")).to_contain_text("Ana Smith")
    expect(tab.locator(".draft-bar .reason")).to_contain_text("No verdict changes")
    slider.press("ArrowRight")
    expect(tab.locator(".draft-bar")).to_contain_text("Saved.")
    slider.press("Home")
    expect(tab.locator(".draft-bar")).to_contain_text("1 pair parted")
    expect(tab.locator(".plain")).to_have_text(alias_em.Rules(first).edit().dial(-5).plain())
    assert 'edit("name") >= 1 and' in save(tab)
    tab.reload()
    expect(tab.locator(".dial")).to_contain_text("Careful 5")
    tab.get_by_role("tab", name="Text").click()
    tab.get_by_label("rules.txt").fill(rule('same("city")'))
    expect(tab.locator(".dial")).to_contain_text("nothing to turn")


def test_a_threshold_on_points_is_dragged_in_whole_points(serve, visit, small_project):  # noqa: F811
    points = 'score = points(edit("name"), same=+7, different=-4) + points(same("city"), same=+3, different=-2)'
    Path("list.alias/rules.txt").write_text(rule("score >= 8", points))
    tab = visit(serve("list.csv", id="id"), "rules")
    expect(tab.locator(".about")).to_contain_text("(-4 to +7)")
    tab.get_by_label("Threshold", exact=True).press("ArrowRight")
    expect(tab.get_by_role("button", name="Save", exact=True)).to_be_enabled()
    assert "if score >= 9:" in save(tab)


def test_a_second_tab_is_asked_before_it_saves_over_the_first(serve, visit, small_project):  # noqa: F811
    client = serve("list.csv", id="id")
    first, second = visit(client, "rules"), visit(client, "rules")
    press(first, "Prune to duplicate")
    press(second, "Prune to distinct")
    expect(second.get_by_role("button", name="Save", exact=True)).to_be_enabled()
    theirs = save(first)
    press(second, "Save")
    expect(second.locator(".view > div > .banner")).to_contain_text("changed elsewhere")
    assert alias_em.show().text == theirs
    press(second, "Save mine over it")
    expect(second.locator(".draft-bar")).to_contain_text("Saved.")
    assert [each["text"] for each in client("saved")["versions"]][:2] == [alias_em.show().text, theirs]


def test_html_in_a_cell_or_a_column_name_shows_as_text(serve, visit):  # noqa: F811
    cell, column = "<img src=x onerror=document.title=1>", "<script>document.title=1</script>"
    write_csv("list.csv", f"{column},city", f"{cell},Leeds", f"{cell},York", "Bob,York")
    Path("list.alias").mkdir()
    Path("list.alias/rules.txt").write_text(rule(f'same("{column}")'))
    client = serve("list.csv")
    client.run()
    for view in ("data", "label", "rules", "results", "audit"):
        tab = visit(client, view)
        expect(tab.locator("main")).to_contain_text(column)
        expect(tab.locator("main")).to_contain_text(cell)
        assert tab.locator("main img, main script").count() == 0
        assert tab.title() != "1"
