"""From a Canvas export to the contact list, and to an import file for an excused midterm."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

ODD_NAME = "![x](http://outside.invalid/x.png) <b>Gone</b>"


@pytest.fixture
def students_page(page, tmp_path):
    """A synthetic class in which the first student is excused from the midterm and the last has left."""
    random = np.random.default_rng(0)
    maxima = np.array([10, 10, 10, 100, 10, 10])
    marks = ((0.85 + random.normal(0, 0.04, (12, 1)) + random.normal(0, 0.03, (12, 6))) * maxima).round(1)
    rows = [
        [f"Learner {number}", 100 + number, f"00{number}", f"l{number}", "A", *row, ""]
        for number, row in enumerate(marks)
    ]
    rows[0][8] = "EX"
    rows[-1][0], rows[-1][7:11] = ODD_NAME, [""] * 4
    tasks = ["Quiz 1 (1)", "Quiz 2 (2)", "Quiz 3 (3)", "Midterm (4)", "Quiz 4 (5)", "Quiz 5 (6)", "Final (7)"]
    path = tmp_path / "canvas.csv"
    with path.open("w", newline="") as file:
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *tasks]
        csv.writer(file).writerows([header, ["    Points Possible", "", "", "", "", *maxima, 100], *rows])
    page.locator("input[type=file]").first.set_input_files(path)
    page.get_by_role("button", name="See whom to contact").click()
    expect(page.get_by_text("1 of 12")).to_be_visible()
    return page


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path().read_text("utf-8-sig")


def test_the_contact_list_is_one_click_from_the_upload(students_page):
    page, card = students_page, students_page.locator(".st-key-contact_0")
    expect(card).to_contain_text("<b>Gone</b>")
    expect(card).to_contain_text("Not handed in: everything since Quiz 2.")
    (listed,) = csv.DictReader(download(page, "Download the list").splitlines())
    assert (listed["Student"], float(listed["Chance of failing (%)"])) == (ODD_NAME, 100)

    card.get_by_role("button", name="Message").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("textbox")).to_have_value(re.compile("no work from you for Quiz 3, Midterm"))
    dialog.get_by_role("textbox").fill("My own words")
    dialog.get_by_role("button", name="Copy").click()
    expect(page.get_by_test_id("stCode")).to_have_text("My own words")

    page.reload()
    page.get_by_text("Hide names").click()
    expect(card).to_contain_text("1. Student")
    assert "Gone" not in download(page, "Download the list")
    card.get_by_role("button", name="Details").click()
    expect(page.get_by_text("Out of reach")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)


def test_an_excused_midterm_goes_through_to_the_import_file(students_page):
    page = students_page
    page.get_by_role("radio", name="Excused or missed").click()
    page.get_by_role("button", name="Compare with").click()
    options = page.get_by_test_id("stTable").locator("tbody tr")
    expect(options).to_have_count(5)
    expect(page.get_by_role("button", name="Import file")).to_have_count(0)
    shown = float(options.last.get_by_text(re.compile(r"^est\. ")).inner_text().removeprefix("est. "))

    page.get_by_test_id("stRadio").get_by_text("Auto").click()
    page.get_by_role("button", name="Approve this mark").click()
    header, row = csv.reader(download(page, "Import file for Midterm").splitlines())
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Midterm (4)"]
    assert row[:5] == ["Learner 0", "100", "000", "l0", "A"]
    assert float(row[5]) == pytest.approx(shown, abs=0.051)
    record = download(page, "Printable record")
    assert "Learner 0" in record
    assert "Auto (approved)" in record
