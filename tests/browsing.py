"""Real browsers, and what a listener or a screen reader would get from a page.

Firefox plays nothing without an audio device. On a machine that has none, start PulseAudio with `module-null-sink`.
"""

import contextlib
import shutil
from pathlib import Path

import pytest
from helpers import write

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright, from the test extra")
expect = playwright.expect

BROWSERS = ["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
PATIENCE_MILLISECONDS = 30_000
_PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
# The loudest sample that really reaches the speakers, in up to five seconds.
_LISTEN = """async () => {
    const { output } = RltunerPlayback, analyser = output.connect(new AnalyserNode(output.context));
    const samples = new Float32Array(analyser.fftSize), end = performance.now() + 5000;
    let loudest = 0;
    while (loudest < 0.05 && performance.now() < end) {
        await new Promise((resolve) => setTimeout(resolve, 30));
        analyser.getFloatTimeDomainData(samples);
        loudest = Math.max(loudest, ...samples);
    }
    output.disconnect(analyser);
    return loudest;
}"""
_CATCH_A_FILE = """() => void (window.caught = new Promise((resolve) => {
    let blob;
    URL.createObjectURL = (made) => ((blob = made), "blob:caught");
    HTMLAnchorElement.prototype.click = async function () {
        resolve([this.download, [...new Uint8Array(await blob.arrayBuffer())]]);
    };
}))"""
_FAULTS = """() => {
    const seen = [...document.querySelectorAll("button, input, select, textarea, a, summary, progress")]
        .filter((each) => each.checkVisibility());
    const name = (each) => each.ariaLabel || (each.labels?.[0] ?? (each.matches("select") ? {} : each)).textContent;
    const spills = (each) => each.checkVisibility() && each.scrollWidth > each.clientWidth;
    const boxes = [...document.querySelectorAll("html, #top, #transport, .side, .stage")];
    return [...seen.filter((each) => !name(each)?.trim()), ...boxes.filter(spills)]
        .map((each) => each.outerHTML.slice(0, 80));
}"""


@contextlib.contextmanager
def launched(name):
    if not (program := next(filter(None, map(shutil.which, _PROGRAMS[name])), None)):
        pytest.skip(f"needs {name} on PATH")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with playwright.sync_playwright() as driver:
        if name == "firefox":  # as Mozilla builds it, by WebDriver BiDi
            browser = driver.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@contextlib.contextmanager
def tablet(browser, *own):
    """No script may fail or open a dialog, nor any request go to an address that starts with none of `own`."""
    context, faults = browser.new_context(viewport={"width": 768, "height": 1024}), []
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    context.on("weberror", lambda failure: faults.append(failure.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("request", lambda sent: sent.url.startswith(("blob:", "data:", *own)) or faults.append(sent.url))
    yield context
    context.close()
    assert not faults


def downloaded_by(control):
    """Driven by Playwright, Firefox saves no file from any page, so there it is caught on its way."""
    page, folder = control.page, Path("downloads")
    if page.context.browser.browser_type.name == "firefox":
        page.evaluate(_CATCH_A_FILE)
        control.click()
        name, data = page.evaluate("() => window.caught")
        return write(folder / name, bytes(data))
    with page.expect_download() as download:
        control.click()
    download.value.save_as(file := folder / download.value.suggested_filename)
    return file


def assert_sounds(page):
    expect(page.locator(".sounding").first).to_be_attached()
    assert page.evaluate(_LISTEN) >= 0.05


def assert_labelled_and_fits(page):
    assert page.evaluate(_FAULTS) == []
