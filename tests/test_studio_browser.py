"""Each of the studio's four jobs, end to end in Chromium, against one real `rltuner studio`."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import QUICK, walking_tunes, write, write_tunes
from studio_helpers import JIG, MARKUP, running_studio

import rltuner
from rltuner.runs.directory import RunDirectory
from rltuner.studio.folder import HOME

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright, from the test extra")
expect = playwright.expect
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

PATIENCE_MILLISECONDS = 300_000
# What the player's audio element really puts out, over half a second of its own time.
LISTEN = """async () => {
    const audio = document.querySelector("#transport audio"), context = new AudioContext();
    const moment = () => new Promise((resolve) => setTimeout(resolve, 30));
    while (audio.readyState < audio.HAVE_FUTURE_DATA) await moment(); // until then there is no track to capture
    const analyser = context.createAnalyser(), samples = new Float32Array(analyser.fftSize);
    context.createMediaStreamSource(audio.captureStream()).connect(analyser);
    let heard = 0, loudest = 0, last = audio.currentTime;
    while ((heard < 0.5 || loudest < 0.05) && !audio.paused) {
        await moment();
        analyser.getFloatTimeDomainData(samples);
        loudest = Math.max(loudest, ...samples);
        heard += Math.max(audio.currentTime - last, 0);
        last = audio.currentTime;
    }
    await context.close();
    return { heard, loudest };
}"""
FAULTS = """() => {
    const seen = [...document.querySelectorAll("button, input, select, a, summary, progress")]
        .filter((each) => each.checkVisibility());
    const name = (each) => each.ariaLabel || (each.labels?.[0] ?? (each.matches("select") ? {} : each)).textContent;
    const spills = (each) => each.checkVisibility() && each.scrollWidth > each.clientWidth;
    const boxes = [...document.querySelectorAll("html, #top, #transport, .side, .stage")];
    return [...seen.filter((each) => !name(each)?.trim()), ...boxes.filter(spills)]
        .map((each) => each.outerHTML.slice(0, 80));
}"""
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with running_studio(folder) as (_, address), playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield folder, address, browser
        browser.close()


@pytest.fixture
def page(studio, empty_folder):
    """On a tablet, in the studio's folder. No script may fail or open a dialog, nor any request leave the studio."""
    folder, address, browser = studio
    os.chdir(folder)
    context = browser.new_context(
        viewport={"width": 768, "height": 1024},
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    faults, origin = [], address.partition("?")[0]
    context.on("weberror", lambda failure: faults.append(failure.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(origin) or faults.append(sent.url))
    opened = context.new_page()
    opened.goto(address)
    yield opened
    context.close()
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name)


def shown(page, text):
    return page.get_by_text(text).filter(visible=True)


def control(page, label):
    return page.locator(".screen:visible").get_by_label(label, exact=True)


def assert_sounds(page):
    expect(page.locator(".sounding").first).to_be_attached()
    output = page.evaluate(LISTEN)
    assert output["heard"] >= 0.5 and output["loudest"] >= 0.05


def assert_labelled_and_fits(page):
    assert page.evaluate(FAULTS) == []


def downloaded(page, card):
    card.get_by_label("Download").click()
    with page.expect_download() as download:
        card.get_by_role("button", name="MIDI", exact=True).click()
    return rltuner.read(download.value.path())


def test_compose(page, command):
    expect(shown(page, "A blank sheet")).to_be_visible()
    page.get_by_role("radio", name="Jig").check()
    control(page, "Key").select_option("E")
    control(page, "Scale").first.select_option("dorian")
    control(page, "Form").select_option("AB")
    for label, text in {"Bars": "8", "Pieces": "2", "Chords": "Em Hm"}.items():
        control(page, label).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".field", has=page.locator("[name=chords]")).get_by_role("alert")).to_contain_text("'Hm'")
    control(page, "Chords").fill("Em D")
    page.keyboard.press("Enter")
    cards = page.locator(".card:visible")
    expect(cards.locator(".lines")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(cards.last).to_contain_text("E dorian · 6/8 · 8 bars")
    assert_labelled_and_fits(page)

    cards.last.get_by_role("button", name="Play").press("Enter")
    assert_sounds(page)
    player, audio = page.locator("#transport"), page.locator("#transport audio")
    player.get_by_role("button", name="Loop").click()
    expect(audio).to_have_js_property("loop", True)
    player.get_by_label("Instrument").select_option("Flute")
    player.get_by_label("Tempo").fill("240")
    page.keyboard.press("Enter")
    expect(audio).to_have_js_property("duration", 6)  # 24 quarters
    assert_sounds(page)
    player.get_by_role("button", name="Pause").click()
    expect(page.locator(".sounding")).to_have_count(0)

    melody = downloaded(page, cards.last)
    assert (melody.tempo_qpm, melody.instrument) == (240, 73)
    cards.last.get_by_role("button", name="Copy the command").click()
    expect(cards.last).to_contain_text("Copied. Run it in the studio's folder. This piece is number 2 of its 2.")
    again = command.json(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])["melodies"][1]
    assert again["notes"] == [list(note) for note in melody.notes]

    title = cards.last.get_by_role("heading").inner_text()
    cards.last.get_by_role("button", name="Star").click()
    expect(page.get_by_role("link", name="Starred")).to_contain_text("1")
    page.reload()
    expect(cards.last.get_by_role("button", name="Star")).to_have_attribute("aria-pressed", "true")
    expect(control(page, "Chords")).to_have_value("Em D")
    page.get_by_role("link", name="Starred").click()
    expect(cards.get_by_role("heading")).to_have_text([title])


def test_rework(page):
    page.get_by_role("link", name="Rework").first.click()
    expect(shown(page, "Nothing on the bench")).to_be_visible()
    page.evaluate(DROP, [f"{MARKUP}.mid", "no music"])
    expect(page.get_by_role("alert")).to_contain_text(f"{MARKUP}.mid: not a MIDI file")
    page.evaluate(DROP, ["jig.abc", JIG.replace("A jig", MARKUP).replace("|:gfe", f"[P:{MARKUP}]|:gfe")])
    card, history = page.locator("#rework-screen .card"), page.get_by_label("History")
    expect(card.get_by_role("heading")).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0
    original = downloaded(page, card)

    card.locator(".notehead").nth(2).click()
    expect(page.get_by_label("What the rules say")).to_contain_text(re.compile("A in bar 1.*G to A .* moves by step"))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("What the rules say")).to_contain_text("B in bar 1")
    expect(card.locator(".chosen")).to_have_count(1)

    button(page, "Keep the pickup").press("Space")
    button(page, "Keep bar 4").click(modifiers=["Shift"], position={"x": 20, "y": 8})
    expect(shown(page, "Keeping 0-4.")).to_be_visible()
    button(page, "Rewrite the rest").click()
    expect(history).to_contain_text("Kept bars 0-4")
    rewritten = downloaded(page, card)
    assert rewritten.notes[:45] == original.notes[:45] and rewritten.notes[45:] != original.notes[45:]

    button(page, "Vary it").click()
    expect(history).to_contain_text("Varied by 0.3")
    assert downloaded(page, card).notes != rewritten.notes
    page.keyboard.press("Control+z")
    expect(history).not_to_contain_text("Varied")
    for voice in ("Bass", "Alto"):
        page.get_by_role("checkbox", name=voice).check()
    button(page, "Arrange it").click()
    expect(history).to_contain_text("Added chords, bass, alto")
    arranged = downloaded(page, card)
    assert arranged.notes == rewritten.notes and arranged.harmony and set(arranged.voices) == {"bass", "alto"}
    card.get_by_role("button", name="Play").click()
    assert_sounds(page)
    assert_labelled_and_fits(page)

    page.reload()
    button(page, "Undo").click()
    expect(history).not_to_contain_text("Added")
    button(page, "Redo").click()
    expect(history).to_contain_text("Added")


def rate(page, key, then):
    expect(page.locator(".rating:not([aria-busy]) .lines")).to_be_visible()
    page.keyboard.press(key)
    expect(shown(page, then)).to_be_visible()


def test_teach_by_ear(page, command):
    page.get_by_role("link", name="Teach").click()
    rate(page, "ArrowRight", "1 rating: 1 more, 0 less")
    assert_sounds(page)
    rate(page, "ArrowRight", "2 ratings: 2 more, 0 less")
    rate(page, "u", "1 rating: 1 more, 0 less")
    rate(page, "ArrowLeft", "2 ratings: 1 more, 1 less")
    ratings = sorted((HOME / "tastes/my-taste/ratings").iterdir())
    assert sorted(json.loads(file.read_text())["verdict"] for file in ratings) == ["less", "more"]
    page.reload()
    expect(shown(page, "2 ratings: 1 more, 1 less")).to_be_visible()

    control(page, "Name of the model").fill("my airs")
    control(page, "Steps").fill("100000000")
    button(page, "Tune to my ratings").click()
    expect(page.locator("#teach-screen .going progress[value]")).to_be_visible()
    rate(page, "ArrowRight", "3 ratings: 2 more, 1 less")  # while it tunes
    button(page, "Stop").click()
    expect(shown(page, "Stopped and saved at step")).to_be_visible()
    assert_labelled_and_fits(page)

    button(page, "Compare blind").click()
    for number in range(1, 7):
        expect(page.locator(".comparing:not([aria-busy])")).to_contain_text(f"Pair {number} of 6")
        page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading", name=re.compile(r"You chose the tuned one in \d of 6"))).to_be_visible()
    button(page, "Rate some more").click()
    rate(page, "ArrowLeft", "4 ratings: 2 more, 2 less")

    button(page, "Copy command").click()
    expect(page.locator("code:visible")).to_have_text("rltuner compose --dir 'checkpoints/my airs'")
    assert command.json("compose", "--dir", "checkpoints/my airs")["melodies"][0]["notes"]
    assert RunDirectory(Path("checkpoints/my airs")).steps()[-1] > 0


def test_teach_by_example(page, tmp_path):
    files = sorted(write_tunes(tmp_path / "tunes", walking_tunes(5)).iterdir())
    page.get_by_role("link", name="Teach").click()
    shown(page, "Start another").click()
    control(page, "Its name").fill("walks")
    page.keyboard.press("Enter")
    expect(control(page, "Name of the model")).to_have_attribute("placeholder", "walks-1")
    page.get_by_label("Add tunes that you love").set_input_files([*files, write(tmp_path / "notes.abc", "no music")])
    expect(page.get_by_role("alert")).to_contain_text("notes.abc: not an ABC file")
    control(page, "Steps").fill("1")
    button(page, "Tune like my tunes").click()
    expect(shown(page, "walks-1 is tuned.")).to_be_visible()
    expect(shown(page, "From 5 tunes.")).to_be_visible()
    assert RunDirectory(Path("checkpoints/walks-1")).manifest()["settings"]["like"] == "like"
    page.get_by_role("link", name="Compose with it").click()
    expect(control(page, "Model")).to_have_value("./checkpoints/walks-1")


def test_runs(page, trained_once, prior):
    shutil.copytree(trained_once, "checkpoints/first")
    write("rules.py", "open('ran', 'w').close()\ndef rising(batch): return batch.interval > 0")
    preset = write("rules.toml", '[rules.rising]\nfunction = "rules.py:rising"\nweight = 1')
    rltuner.RLTuner("own-rules", prior=prior, preset=preset, **QUICK).train(0, progress=False)
    Path("ran").unlink()

    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="first 1,024 steps").click()
    expect(page.get_by_role("img", name="Net reward went from")).to_be_visible()
    button(page, "Step 768").click()
    expect(page.locator(".run .card").first).to_contain_text("Step 768, melody 1")
    page.locator("#transport").get_by_role("button", name="Loop").click()  # a bar is soon over
    page.locator(".run .card .notehead").first.click()
    assert_sounds(page)
    assert_labelled_and_fits(page)
    page.locator("#transport").get_by_role("button", name="Pause").click()

    control(page, "More steps").fill("256")
    button(page, "Go on").click()
    expect(button(page, "Step 1,280")).to_be_visible()
    expect(shown(page, "first is tuned.")).to_be_visible()
    assert RunDirectory(Path("checkpoints/first")).steps()[-1] == 1280

    page.get_by_role("link", name="own-rules").click()
    expect(page.get_by_role("heading", name="own-rules")).to_be_visible()
    button(page, "Go on").click()
    expect(page.get_by_role("alert")).to_contain_text("whose code runs only when named")
    assert not Path("ran").exists()
