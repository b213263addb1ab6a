"""One photo in the browser."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.album import AWKWARD_NAME, BIRD, MARKUP, RED_BIRDS, YELLOW_BIRDS
from support.pages import audit, button, downloaded, heading, link, tile, tiles, viewer


@pytest.fixture
def robin(page, site):
    """The viewer, open on robin-0.jpg."""
    page.goto(f"{site}?q=red+bird&sort=oldest")
    tile(page, "robin-0").get_by_role("link").click()
    expect(viewer(page).get_by_role("heading", level=2)).to_have_text("Bird")
    return viewer(page)


def test_any_object_shows_its_attributes_and_each_is_a_search(page, robin):
    audit(page)
    bench = robin.locator(".targets path").last
    bench.hover()
    expect(robin.locator(".tip")).to_have_text(re.compile("Bench.*Colour.*white.*Material.*wooden"))
    bench.click()
    page.reload()
    expect(robin.get_by_role("heading", level=2)).to_have_text("Bench")
    link(robin, re.compile("^wooden")).click()
    expect(page.get_by_role("combobox")).to_have_value("wooden bench")
    expect(heading(page)).to_have_text(f"{RED_BIRDS} matches")


def test_previous_next_and_zoom(page, robin):
    expect(button(robin, "Previous photo")).to_be_hidden()
    button(robin, "Next photo").click()
    expect(robin.get_by_text("robin-1.jpg", exact=True)).to_be_visible()
    button(robin, "Previous photo").click()
    expect(robin.get_by_text("robin-0.jpg", exact=True)).to_be_visible()
    photo = robin.get_by_alt_text("robin-0.jpg")
    fitted = photo.bounding_box()
    button(robin, "Zoom in").click()
    zoomed = photo.bounding_box()
    assert zoomed["width"] > 1.5 * fitted["width"]
    page.mouse.move(400, 400)
    page.mouse.down()
    page.mouse.move(450, 400)
    page.mouse.up()
    assert photo.bounding_box()["x"] == pytest.approx(zoomed["x"] + 50, abs=1)
    page.keyboard.press("0")
    assert photo.bounding_box() == fitted


def test_path_date_tags_and_downloads(page, robin, album_folder):
    file = album_folder / "photos" / "garden" / "robin-0.jpg"
    expect(robin).to_contain_text(str(file))
    expect(robin).to_contain_text("May 1, 2020")
    assert downloaded(page, link(robin, "Download the original")).read_bytes() == file.read_bytes()
    cutout = Image.open(downloaded(page, link(robin, "Download cut-out")))
    assert (cutout.mode, cutout.size) == ("RGBA", BIRD[2:])
    link(robin, MARKUP).click()
    expect(heading(page)).to_have_text("1 match")
    expect(page.get_by_role("group", name="Filters")).to_contain_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_more_like_this_and_the_same_colour(page, site):
    page.goto(f"{site}?q=yellow+bird")
    tile(page, AWKWARD_NAME).get_by_role("link").click()
    for control, chip in (("More like this", "like"), ("Same colour", "same colour as")):
        link(viewer(page), control).click()
        expect(page.get_by_role("group", name="Examples")).to_have_text(chip)
        expect(tiles(page).nth(YELLOW_BIRDS - 1).get_by_role("img")).to_have_attribute(
            "alt", re.compile("yellow")
        )
        page.go_back()
