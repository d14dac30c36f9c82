"""Headless Chromium, for pages in files."""

import os
import shutil
from contextlib import contextmanager

import pytest

FLAGS = """--headless --disable-gpu --disable-quic --disable-dev-shm-usage --no-first-run
    --disable-background-networking --disable-component-update --disable-sync --hide-scrollbars"""


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def show(self, path, width=1200, height=900, scheme="light", media="", scripts=True):
        command = self.driver.execute_cdp_cmd
        metrics = dict(width=width, height=height, deviceScaleFactor=1, mobile=False)
        features = [dict(name="prefers-color-scheme", value=scheme)]
        command("Emulation.setDeviceMetricsOverride", metrics)
        command("Emulation.setEmulatedMedia", dict(media=media, features=features))
        command("Emulation.setScriptExecutionDisabled", dict(value=not scripts))
        self.driver.get(path.as_uri())

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return [" ".join(text.split()) for text in self.driver.execute_script(script, selector)]

    def complaints(self):
        """What its console has had since the last call, such as errors and refused loads."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextmanager
def open_browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(service=service, options=options) as driver:
        yield Browser(driver)
