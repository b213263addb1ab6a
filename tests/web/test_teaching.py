"""Teaching, and taking results away, in the browser."""

import re
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from support.album import BUSES, MARKUP, RED_BIRDS, YELLOW_BIRDS
from support.pages import audit, button, downloaded, heading, link, tile, tiles, viewer


def test_marks_change_the_ranking_and_become_a_word(page, site):
    page.goto(f"{site}?q=bird&sort=relevance")
    button(page, "Teach").click()
    audit(page)
    first = tiles(page).first.get_by_role("img")
    wrong, right = ("robin", "finch") if "robin" in first.get_attribute("alt") else ("finch", "robin")
    button(tile(page, f"{right}-1"), "Mark right").click()
    expect(first).to_have_attribute("alt", re.compile("red" if right == "robin" else "yellow"))
    button(tile(page, f"{wrong}-1"), "Mark wrong").click()
    expect(page.get_by_text("1 right and 1 wrong")).to_be_visible()
    expect(button(tile(page, f"{right}-1"), "Mark right")).to_have_attribute("aria-pressed", "true")

    button(page, "Save as concept").click()
    page.get_by_role("textbox", name="Name").fill("my-visitor")
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox")).to_have_value("my-visitor")
    expect(page.get_by_role("group", name="my-visitor", exact=True)).to_be_visible()
    expect(first).to_have_attribute("alt", re.compile(f"{right}-1"))
    page.get_by_role("combobox").fill("my-v")
    expect(page.get_by_role("option").first).to_contain_text("my-visitor")

    link(page, "Library").click()
    expect(page.get_by_role("region", name="Concepts")).to_contain_text("1 right, 1 wrong")
    button(page, "Rename my-visitor").click()
    page.get_by_role("textbox", name="Name").fill("my-guest")
    page.keyboard.press("Enter")
    button(page, "Delete my-guest").click()
    button(page, "Delete").click()
    expect(page.get_by_role("region", name="Concepts").get_by_role("listitem")).to_have_count(0)


def test_corrections_count_in_the_next_search_can_be_undone_and_export(page, site):
    page.goto(f"{site}?q=red+bird")

    def correct(file_name):
        tile(page, file_name).get_by_role("link").click()
        button(viewer(page), "Correct").click()

    def expect_matches(count):
        button(page, "Back to the results").click()
        expect(heading(page)).to_have_text(f"{count} matches")

    correct("robin-0")
    audit(page)
    button(page, "It is not red").click()
    expect(button(page, "Undo: Bird: not red")).to_be_visible()
    expect_matches(RED_BIRDS - 1)

    correct("robin-1")
    button(page, "Rename").click()
    page.get_by_role("combobox", name="Name").fill("cat")
    button(page, "Save").last.click()
    expect(viewer(page).get_by_role("heading", level=2)).to_have_text("Cat")
    expect_matches(RED_BIRDS - 2)

    correct("robin-2")
    button(page, "Not an object").click()
    expect(button(viewer(page), "Bird")).to_have_count(0)
    button(page, "Undo").click()
    expect(button(viewer(page), "Bird")).to_be_visible()
    expect_matches(RED_BIRDS - 2)

    link(page, "Library").click()
    assert re.search(
        r"robin-0.jpg.*bird,red,no", downloaded(page, link(page, "Export labels")).read_text("utf-8")
    )
    audit(page)
    button(page, "Undo: Bird: not red").click()
    expect(page.get_by_role("region", name="Corrections").get_by_role("listitem")).to_have_count(1)
    page.go_back()
    expect(heading(page)).to_have_text(f"{RED_BIRDS - 1} matches")


def test_a_saved_search_is_on_the_home_page_until_it_is_deleted(page, site):
    page.goto(f"{site}?q=yellow+bird")
    button(page, "Save").click()
    page.get_by_role("textbox", name="Name").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved.")).to_be_visible()
    link(page, "attrsearch home").click()
    link(page, MARKUP).click()
    expect(heading(page)).to_have_text(f"{YELLOW_BIRDS} matches")
    link(page, "Library").click()
    button(page, f"Delete {MARKUP}").click()
    expect(link(page, MARKUP)).to_have_count(0)


def test_click_shift_click_and_all_matches_choose_what_is_exported(page, site):
    page.goto(f"{site}?q=blue+bus")
    expect(heading(page)).to_have_text(f"{BUSES} matches")
    shown = [tiles(page).nth(n).get_by_role("img").get_attribute("alt").split(":")[0] for n in range(6)]

    def export(format):
        button(page, "Export").click()
        return downloaded(page, link(page, re.compile(f"^{format}")))

    tiles(page).nth(1).hover()
    button(tiles(page).nth(1), "Select").click()
    tiles(page).nth(4).get_by_role("link").click(modifiers=["Shift"])
    tiles(page).nth(2).get_by_role("link").click()
    expect(page.get_by_text("3 selected")).to_be_visible()
    audit(page)
    with zipfile.ZipFile(export("Originals")) as archive:
        assert [Path(name).name for name in archive.namelist()] == [shown[1], shown[3], shown[4]]

    button(page, f"Select all {BUSES}").click()
    tiles(page).first.get_by_role("link").click()
    paths = export("Paths").read_text().splitlines()
    assert (len(paths), Path(paths[0]).name) == (BUSES - 1, shown[1])
    page.keyboard.press("Escape")
    expect(page.get_by_role("combobox")).to_be_visible()
