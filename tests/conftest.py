import gc
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

gc.set_threshold(200_000)  # compiling makes millions of objects, and next to no garbage

CHROMIUM = "chromium", "chromium-browser", "google-chrome"
GECKODRIVER = Path(__file__).parents[1] / ".tools/gecko/bin/geckodriver"  # where .ci/run puts it


def installed(*names):
    """The first of these programs that is installed. With none, the test skips, or fails in CI."""
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return program


@pytest.fixture(autouse=True)
def no_figure_outlives_its_test():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def browse():
    """``with browse(path, width=400) as page`` opens a file in headless Chromium.

    On leaving, it asserts that the page asked for nothing, logged no error, and fits the width.
    """
    program = installed(*CHROMIUM)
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


def start_chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = installed(*CHROMIUM)
    options.add_argument("--headless")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root without it
    return webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver")))


def start_firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = installed("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    driver = installed("geckodriver", str(GECKODRIVER))
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


@pytest.fixture(params=[start_chromium, start_firefox], ids=["chromium", "firefox"])
def each_browser(request):
    """A Selenium driver for each headless browser. Playwright cannot drive a stock Firefox."""
    with request.param() as driver:
        yield driver
