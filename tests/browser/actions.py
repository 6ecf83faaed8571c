"""What a user does on any page."""

from playwright.sync_api import expect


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
