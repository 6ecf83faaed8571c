"""Saved courses through a killed server, a second week, and a server shared by two users."""

import re

from playwright.sync_api import expect

from tests.workspace.weeks import TASK_TABLE, export, table


def upload(page, *sources):
    files = [{"name": source.name, "mimeType": "text/csv", "buffer": source.data} for source in sources]
    page.locator("input[type=file]").first.set_input_files(files)


def press(page, name):
    page.get_by_role("button", name=name).click()


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title, exact=True, level=1)).to_be_visible()


def choose(page, option):
    page.get_by_role("radio", name=option).click()
    expect(page.get_by_role("radio", name=option)).to_be_checked()


def test_a_course_outlives_a_kill_and_takes_next_weeks_export(serving, new_page, tmp_path):
    week_4, week_6 = table(7), table()
    with serving("--data", tmp_path) as address:
        page = new_page(address)
        expect(page.get_by_text(f"Courses are saved in {tmp_path}")).to_be_visible()
        upload(page, export(week_4, "![x](y).csv"), TASK_TABLE)
        press(page, "Filter out inactive students")
        choose(page, "Paper: 25% and 75%")
        visit(page, "Students")
        choose(page, "Grading")
        page.get_by_label("Pass mark (%)", exact=True).fill("55")
        press(page, "Apply")
        choose(page, "Excused or missed")
        page.get_by_test_id("stRadio").get_by_text("Reweight").click()
        press(page, "Approve this mark")
        expect(page.get_by_role("heading", name="Approved marks")).to_be_visible()
        visit(page, "Run")
        choose(page, "GAK")
        press(page, "Start")
        expect(page.get_by_role("heading", name="Run 1 · GAK")).to_be_visible()
        figure = page.get_by_test_id("stMetricValue").first.inner_text()
        choose(page, "Paper")
        press(page, "Start")
        expect(page.get_by_role("button", name="Stop")).to_be_visible()

    with serving("--data", tmp_path) as address:
        page = new_page(address)
        expect(page.get_by_text("![x](y)")).to_be_visible()
        page.get_by_role("button", name="Open", exact=True).click()
        expect(page.get_by_text("32 students · 20 tasks")).to_be_visible()
        visit(page, "Run")
        expect(page.get_by_text(re.compile("Run 2 · GAK: It was interrupted"))).to_be_visible()
        expect(page.get_by_test_id("stMetricValue").first).to_have_text(figure)

        visit(page, "Gradebook")
        page.get_by_text("Upload a newer export, or").click()
        upload(page, export(week_6, "export (2).csv"))
        news, added = page.locator(".st-key-news"), week_6.iloc[:, 7:].stack().str.fullmatch(r"[\d.]+").sum()
        expect(news.get_by_text(f"{added} new scores", exact=True)).to_be_visible()
        expect(news.locator(".st-key-at_risk_True")).to_contain_text("Farah Abara")
        expect(page.get_by_test_id("stMain").locator("a, img")).to_have_count(0)
        visit(page, "Filter")
        expect(page.get_by_role("radio", name="Paper: 25% and 75%")).to_be_checked()
        visit(page, "Students")
        choose(page, "Excused or missed")
        expect(page.get_by_role("heading", name="Approved marks")).to_be_visible()
        choose(page, "Grading")
        expect(page.get_by_label("Pass mark (%)", exact=True)).to_have_value("55")

        visit(page, "Gradebook")
        press(page, "Manage this course")
        page.get_by_text("I want to delete it").click()
        press(page, "Delete for good")
        expect(page.get_by_role("heading", name="Open a gradebook")).to_be_visible()
        assert not [path for path in tmp_path.iterdir() if b"Abara" in path.read_bytes()]


def sign_in(page, subject):
    press(page, "Sign in")
    page.locator("input[name=sub]").fill(subject)
    press(page, "Authorize")
    expect(page.get_by_text(f"Signed in as {subject}")).to_be_visible()
    expect(page.get_by_text("saved there under your sign-in")).to_be_visible()


def test_two_users_sign_in_and_neither_reaches_the_others_data(signed_in_server, new_page, outside_requests):
    ana, ben = new_page(f"{signed_in_server}/scores"), new_page(signed_in_server)
    sign_in(ana, "ana")
    upload(ana, export(table(7), "Physics.csv"))
    press(ana, "Manage this course")
    with ana.expect_download() as download:
        press(ana, "Export the course")
    link = download.value.url
    assert ben.request.get(link).status == 403
    assert ana.request.get(link).body() == download.value.path().read_bytes()

    expect(ben.get_by_role("heading", name="Sign in to PSP")).to_be_visible()
    assert ben.request.put(f"{signed_in_server}/_stcore/upload_file/a/b").text() == "This is not open to you."
    sign_in(ben, "ben")
    expect(ben.get_by_text("Your courses")).to_have_count(0)
    # Having the link's own text shown on one's page must not open it.
    path = link.removeprefix(signed_in_server)
    upload(ben, export(table(9).rename(index={"Ben Adler": path}, columns={"Quiz 1": path}), "Art.csv"))
    expect(ben.get_by_test_id("stSidebar").get_by_text("Art", exact=True)).to_be_visible()
    expect(ben.get_by_text("Side tables", exact=True)).to_be_visible()
    expect(ben.get_by_text("Physics")).to_have_count(0)
    assert ben.request.get(link).status == 403

    ana.keyboard.press("Escape")
    press(ana, "Sign out")
    expect(ana.get_by_text(re.compile("Sign in to PSP|End session", re.IGNORECASE)).first).to_be_visible()
    ana.goto(signed_in_server)
    expect(ana.get_by_role("heading", name="Sign in to PSP")).to_be_visible()
    assert ana.request.get(link).status == 403
    # The provider's own form asks for a style sheet, which was refused like any outside request.
    outside_requests[:] = [address for address in outside_requests if not address.endswith("pico.min.css")]
