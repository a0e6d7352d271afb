import os
import shutil
from contextlib import contextmanager

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def browse():
    """``with browse(path, width=400) as page`` opens a file in headless Chromium.

    On leaving, it asserts that the page asked for nothing, logged no error, and fits the width.
    """
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    @contextmanager
    def opened(path, width=400):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program)
            page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
            requests, errors = [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda m: errors.append(m.text) if m.type == "error" else None)
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.goto(path.as_uri())
            yield page
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert errors == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            browser.close()

    return opened
