import os
import pathlib
import re
import shutil

import pytest
from harness import PATIENCE_S, SLCAM
from playwright.sync_api import expect, sync_playwright

pytest_plugins = ["bench_without_ros"]
expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # With no GPU, WebGL is drawn in software.
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )


class View:
    """A server, and its page in a small laptop's window."""

    def __init__(self, browser, bench):
        self.bench, self.errors = bench, []
        self.context = browser.new_context(viewport={"width": 1280, "height": 720})
        self.context.set_default_timeout(1000 * PATIENCE_S)

    def serve(self, *arguments, listen="127.0.0.1:0"):
        self.server = self.bench.graph.start(SLCAM, "view", *arguments, "--listen", listen, **self.bench.env)
        self.server.wait_for_output("the page is at")
        self.address = re.search(r"http://\S+", self.server.output())[0]

    def open(self, *arguments):
        self.serve(*arguments)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda it: self.address[7:-1] in it.url or self.errors.append(it.url))
        self.page.goto(self.address)
        expect(self.page.locator("#rig-status")).not_to_have_text("Connecting")
        return self.page

    def press(self, name):
        """Presses a button, and waits for the work that it starts."""
        self.page.get_by_role("button", name=name).filter(visible=True).last.click()
        self.settle()

    def settle(self):
        expect(self.page.locator("#progress")).to_be_hidden()

    def choose(self, name):
        self.page.locator(".segments label", has_text=name).click()

    def reads(self, element, text):
        expect(self.page.locator(f"#{element}")).to_contain_text(text)

    def shows(self, shading):
        expect(self.page.locator("#stage")).to_have_attribute("data-shows", re.compile(f" {shading}$"))

    def capture(self, shading="depth"):
        self.page.keyboard.press("2")
        self.press("Capture C")
        self.shows(shading)

    def pick(self, column, row):
        self.page.fill("#column", str(column))
        self.page.fill("#row", str(row))
        self.press("Pick")

    def number(self, element, label):
        """The number beside a label in a table."""
        cell = self.page.locator(f"#{element} td:has-text('{label}') + td").first
        return float(re.search(r"-?[\d.]+", cell.text_content().replace(",", ""))[0])

    def download(self, name):
        with self.page.expect_download() as waiting:
            self.page.get_by_role("button", name=name, exact=True).click()
        path = self.bench.folder / waiting.value.suggested_filename
        waiting.value.save_as(path)
        return path

    def photograph(self, name):
        """For a person to look at."""
        if folder := os.environ.get("SLCAM_SCREENSHOTS"):
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=pathlib.Path(folder) / f"{name}.png")


@pytest.fixture
def view(browser, bench):
    view = View(browser, bench)
    yield view
    view.context.close()
    assert not view.errors
