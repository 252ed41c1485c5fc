"""The studio's jobs, end to end in a real browser, against a real `rltuner studio`."""

import os
import re
import shlex
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from browsing import BROWSERS, assert_labelled_and_fits, assert_sounds, downloaded_by, expect, launched, tablet
from helpers import QUICK, walking_tunes, write, write_tunes
from studio_helpers import JIG, MARKUP, SONG, running_studio

import rltuner
from rltuner.runs.directory import RunDirectory
from rltuner.studio.pieces import open_piece

pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")
JARGON = re.compile(r"--\w|\b(primer|prior|seed|steps?\b(?! through)|checkpoints?)\b|\w_\w|\./", re.IGNORECASE)
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    const drop = new Event("drop", { bubbles: true, cancelable: true });
    document.body.dispatchEvent(Object.assign(drop, { dataTransfer }));
}"""


@pytest.fixture(scope="module", params=BROWSERS)
def studio(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    with launched(request.param) as browser, running_studio(folder) as (_, address):
        yield folder, address, browser


@pytest.fixture
def page(studio, empty_folder):
    """In the studio's folder, with nothing in it yet."""
    folder, address, browser = studio
    os.chdir(folder)
    for each in folder.iterdir():
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    with tablet(browser, "http://127.0.0.1:") as context:
        (opened := context.new_page()).goto(address)
        yield opened


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True).first


def shown(page, text):
    return page.get_by_text(text).filter(visible=True)


def control(page, label):
    return page.locator(".screen:visible").get_by_label(label, exact=True).filter(visible=True)


def cards(page):
    return page.locator("article.card:visible")


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def compose(page, **typed):
    for label, text in typed.items():
        control(page, label).fill(text)
    with page.expect_response("**/api/sheets"):
        page.locator(".go .primary").click()
    settled(page)


def melody_on(card):
    return open_piece(card.get_attribute("data-piece")).melody


def another_tab(page):
    (tab := page.context.new_page()).goto(page.url)
    return tab


def downloaded(card, kind="MIDI"):
    card.get_by_label("Download").click()
    return downloaded_by(button(card, kind))


def assert_fit_for_a_musician(page):
    settled(page)
    assert_labelled_and_fits(page)
    assert not JARGON.findall(page.locator("body").inner_text())


def test_compose(page, command):
    expect(shown(page, "A blank sheet")).to_be_visible()
    page.get_by_role("radio", name="Jig").check()
    control(page, "Scale").select_option("dorian")
    compose(page, Form="AB", Bars="8", Pieces="2", Chords="Em Hm")
    expect(page.locator(".field", has=page.locator("[name=chords]")).get_by_role("alert")).to_contain_text("'Hm'")
    compose(page, Chords="Em D", Range="D4-E5")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(cards(page).last).to_contain_text("E dorian · 6/8 · 8 bars")
    assert_fit_for_a_musician(page)

    # Space plays, whatever was clicked last.
    sheet, player = page.url, page.locator("#transport")
    button(player, "Loop").click()
    for clicked in (cards(page).first.get_by_label("Star"), control(page, "Guitar")):
        clicked.click()
        page.keyboard.press("Space")
        assert_sounds(page)
        page.keyboard.press("Space")
        expect(page.locator(".sounding")).to_have_count(0)
    expect(cards(page).first.get_by_label("Star")).to_have_attribute("aria-pressed", "true")
    expect(control(page, "Guitar")).to_be_checked()

    # The player counts the score's beats, keeps its place, and loses no key press.
    tempo = player.get_by_label("Tempo ♩.")
    expect(tempo).to_have_value("112")
    player.get_by_label("Position").fill("5")
    tempo.fill("40")
    page.keyboard.press("Enter")
    expect(player).to_contain_text(re.compile(r"0:1\d / 0:2\d"))
    tempo.fill("44")
    button(player, "Play").click()
    tempo.focus()
    for _ in range(8):
        page.keyboard.press("ArrowUp")
    player.get_by_label("Instrument").select_option("Flute")
    settled(page)
    assert_sounds(page)
    expect(cards(page).first.locator(".tempo")).to_contain_text("76")

    button(cards(page).first, "Jig in E dorian, no. 1").click()
    page.keyboard.type("Mum's jig\n")
    expect(player).to_contain_text("Mum's jig")
    melody = rltuner.read(file := downloaded(cards(page).first))
    assert (file.name, melody.title, melody.tempo_qpm, melody.instrument) == ("mum-s-jig.mid", "Mum's jig", 114, 73)
    button(cards(page).first, "Details").click()
    again = command.json(*shlex.split(cards(page).first.locator("code").inner_text())[1:])["melodies"][0]
    assert again["notes"] == [list(note) for note in melody.notes]

    # What is set shows after a reload, and can be reset. Space after Compose keeps the new sheet.
    page.reload()
    expect(page.get_by_label("What is set")).to_contain_text("Range: D4-E5")
    button(page, "Range: D4-E5").click()
    expect(control(page, "Range")).to_have_value("")
    button(page, "Reset all").click()
    page.get_by_role("checkbox", name="Four parts").check()
    compose(page, Words="The kettle sings, the sky is grey\nThe boats are in the bay", Pieces="1")
    assert set(melody_on(cards(page)).voices) == {"alto", "tenor", "bass"} and melody_on(cards(page)).lyrics
    song = page.url
    page.keyboard.press("Space")
    assert_sounds(page)
    assert page.url == song != sheet
    button(page, "Earlier sheet").click()
    expect(cards(page).first).to_contain_text("Mum's jig")


def test_a_set_is_composed_by_keyboard_alone_and_a_long_piece_scrolls_as_it_plays(page):
    def tab_to(target):
        for _ in range(90):
            page.keyboard.press("Tab")
            if target.evaluate("(each) => each === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    settled(page)
    tab_to(page.get_by_label("Make a set"))
    page.keyboard.press("Space")
    tab_to(control(page, "Keys"))
    page.keyboard.type("D, Em")
    tab_to(control(page, "Bars"))
    page.keyboard.type("64")
    tab_to(control(page, "Tempo"))
    page.keyboard.type("900\n")
    expect(cards(page).get_by_role("heading")).to_have_text([re.compile("in D major"), re.compile("in E minor")])
    settled(page)
    page.set_viewport_size({"width": 768, "height": 480})
    tab_to(cards(page).first.get_by_role("button", name="Play"))
    page.keyboard.press("Enter")
    page.wait_for_function("() => document.querySelector('#compose-screen .stage').scrollTop > 150")
    expect(page.locator(".sounding").first).to_be_in_viewport()


def test_two_tabs_show_one_piece_and_the_library_keeps_it(page):
    compose(page, Bars="2", Pieces="2")
    other = another_tab(page)
    link(other, "Library").click()
    expect(cards(other)).to_have_count(2)
    page.bring_to_front()
    cards(page).first.get_by_label("Star").click()
    page.locator("#transport").get_by_label("Tempo").fill("77")
    page.keyboard.press("Enter")
    expect(cards(other).last.get_by_label("Star")).to_have_attribute("aria-pressed", "true")
    expect(cards(other).last.locator(".tempo")).to_contain_text("77")

    other.bring_to_front()
    button(other, "Melody in C major, no. 1").click()
    other.keyboard.type(f"{MARKUP}\n")
    expect(cards(page).first.get_by_role("heading")).to_have_text(MARKUP)
    control(other, "Search").fill("onerror")
    expect(cards(other)).to_have_count(1)
    button(other, "Remove").click()
    expect(cards(page)).to_have_count(1)
    button(other, "Undo").click()
    expect(cards(page)).to_have_count(2)
    assert page.locator("main img").count() == other.locator("main img").count() == 0
    assert_fit_for_a_musician(other)


def test_rework(page):
    page.evaluate(DROP, [[f"{MARKUP}.mid", "no music"]])
    expect(page.get_by_role("alert")).to_contain_text(f"{MARKUP}.mid: not a MIDI file".lower(), ignore_case=True)
    page.evaluate(DROP, [["jig.abc", JIG.replace("|:gfe", f"[P:{MARKUP}]|:gfe")], ["song.abc", SONG]])
    card, now = page.locator(".bench > .paper .card"), page.get_by_label("History").locator("[aria-current=true]")
    expect(shown(page, "1 more file went to the Library.")).to_be_visible()
    assert page.locator("main img").count() == 0
    original = melody_on(card)

    card.locator(".notehead").nth(2).click(force=True)
    expect(page.get_by_label("The note", exact=True)).to_contain_text(
        re.compile("A4 in bar 1Good: G to A .* is smooth")
    )
    for key in ("ArrowRight", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.get_by_label("The note", exact=True)).to_contain_text("D5 in bar 1")
    expect(card.locator(".chosen")).to_have_count(1)
    page.keyboard.press("Control+z")
    expect(page.get_by_label("The note", exact=True)).to_contain_text("C5 in bar 1")
    link(page, "Opened jig.abc").click()
    page.reload()
    for _ in range(2):  # redo has outlasted both
        settled(page)
        button(page, "Redo").click()
    expect(button(page, "Redo")).to_be_disabled()
    edited = melody_on(card)
    assert [note.pitch for note in edited.notes[2:5]] == [69, 74, 74] and len(edited.notes) == len(original.notes)

    card.locator("[data-bar='5']").click(position={"x": 30, "y": 8})
    card.locator("[data-bar='8']").click(position={"x": 30, "y": 8}, modifiers=["Shift"])
    expect(control(page, "Bars to write anew")).to_have_value("5-8")
    button(page, "Hear other ways").click()
    expect(page.locator(".ways .card.playing")).to_have_count(1)
    assert_sounds(page)
    assert_labelled_and_fits(page)
    button(page, "Take way 2").click()
    expect(now).to_have_text("Rewrote bars 5-8 (way 2)")
    rewritten = melody_on(card)
    assert rewritten.notes[:45] == edited.notes[:45] and rewritten.notes[45:] != edited.notes[45:]

    # Whoever leaves while it works is not pulled back.
    control(page, "Bass").check()
    with page.expect_response("**/arrange"):
        page.evaluate("""() => {
            document.querySelector("#rework-screen [name=find]").form.requestSubmit();
            location.hash = "library";
        }""")
    expect(cards(page).first).to_contain_text("Added bass")
    assert page.url.endswith("#library")
    link(page, "Rework").click()
    expect(now).to_have_text("Added bass")
    expect(control(page, "Bass")).to_be_checked()

    control(page, "Chords").fill("G Hm")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'Hm'")
    page.evaluate(DROP, [["song.abc", SONG]])
    expect(card.get_by_role("heading")).to_have_text("Morning")
    expect(page.get_by_role("alert")).to_have_count(0)
    card.locator(".notehead").nth(1).click(force=True)
    for label, text in {"Syllable": "moon", "Chord": "Em"}.items():
        control(page, label).fill(text)
        page.keyboard.press("Enter")
        expect(now).to_have_text(f"Changed a {label.lower()} in bar 1")
        settled(page)
    song = rltuner.read(downloaded(card, "MusicXML"))
    assert (song.lyrics[1][0], song.harmony[0].symbol) == ("moon", "Em")


def test_a_real_lead_sheet_goes_through_a_variation_to_musicxml(page, shared):
    with tarfile.open(shared / "corpora" / "openewld.tar.gz") as archive:
        member = min(name for name in archive.getnames() if name.endswith(".mxl"))
        file = write(Path(member).name, archive.extractfile(member).read())
    link(page, "Rework").click()
    page.get_by_label("Open a file of your own").set_input_files(file)
    button(page, "Vary it").click()
    button(page, "Take way 1").click()
    expect(page.get_by_label("History")).to_contain_text("Varied")
    before, after = (
        rltuner.read(file),
        rltuner.read(downloaded(page.locator(".bench > .paper .card"), "MusicXML")),
    )
    assert before.notes != after.notes and before.lyrics and before.harmony
    for name in ("title", "key", "meter", "harmony", "lyrics", "length_steps"):
        assert getattr(before, name) == getattr(after, name)
    assert set(before.source.score.credits) <= set(after.source.score.credits)


def test_a_restart_in_the_middle_of_work_loses_nothing(page):
    with running_studio(".") as (process, address):
        page.goto(address)
        compose(page, Bars="2", Pieces="2")
        link(cards(page).last, "Rework").click()
        page.locator(".bench .notehead").first.click(force=True)
        page.keyboard.press("ArrowUp")
        expect(page.get_by_label("History")).to_contain_text("Changed a note")
        settled(page)
        process.kill()
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("alert")).to_contain_text("your work is saved")
    with running_studio(".") as (_, address):
        page.goto(address)
        expect(cards(page).locator(".lines")).to_have_count(2)
        expect(control(page, "Bars")).to_have_value("2")
        link(page, "Library").click()
        link(cards(page).filter(has_text="Changed a note"), "Rework").click()
        button(page, "Undo").click()
        expect(page.get_by_label("History").locator("[aria-current=true]")).to_have_text("Composed")
        settled(page)


def offered(page):
    card = page.locator(".rating:not([aria-busy]) .card:has(.lines)")
    expect(card).to_be_visible()
    return card


def rate(page, key, then):
    offered(page)
    page.keyboard.press(key)
    expect(shown(page, then)).to_be_visible()


def test_two_tabs_agree_on_a_taste_and_each_keeps_its_own(page):
    link(page, "Teach").click()
    rate(page, "ArrowRight", "1 rating: 1 more, 0 less")
    assert_sounds(page)
    other = another_tab(page)
    offered(other)
    page.bring_to_front()
    control(page, "Style").focus()
    control(page, "Style").select_option("waltz")
    expect(offered(page)).to_contain_text("Waltz")
    rate(page, "ArrowRight", "2 ratings: 2 more, 0 less")  # and the list, which has the focus, stays
    rate(page, "ArrowLeft", "3 ratings: 2 more, 1 less")
    control(page, "Style").blur()
    rate(page, "u", "2 ratings: 2 more, 0 less")
    expect(shown(other, "2 ratings: 2 more, 0 less")).to_be_visible()
    expect(control(other, "Style")).to_have_value("waltz")

    other.bring_to_front()
    shown(other, "Start another").click()
    control(other, "Name").fill("Mum's songs")
    other.keyboard.press("Enter")
    expect(control(other, "Name of the model")).to_have_attribute("placeholder", "Mum's songs-1")
    for tab, taste, style in ((other, "Mum's songs", ""), (page, "my-taste", "waltz")):
        tab.bring_to_front()
        tab.reload()
        offered(tab)
        assert (control(tab, "Taste").input_value(), control(tab, "Style").input_value()) == (taste, style)
    assert_fit_for_a_musician(page)


def leaps(melody):
    return np.mean(np.abs(np.diff([note.pitch for note in melody.notes])) > 2)


@pytest.mark.slow
def test_what_is_taught_by_ear_on_jigs_shows_in_the_notes_of_waltzes(page):
    link(page, "Teach").click()
    control(page, "Style").select_option("jig")
    expect(offered(page)).to_contain_text("Jig")
    usual = np.median([leaps(each) for each in rltuner.compose(style="jig", bars=8, form="A", count=24, seed=0)])
    for count in range(1, 19):
        rate(
            page,
            "ArrowRight" if leaps(melody_on(offered(page))) > usual else "ArrowLeft",
            re.compile(f"^{count} ratings?:"),
        )

    control(page, "Name of the model").fill("Mum's leaps")
    shown(page, re.compile("^Details$")).click()
    control(page, "Steps").fill("120000")
    button(page, "Tune to my ratings").click()
    expect(page.locator("#teach-screen .going progress[value]")).to_be_visible()
    button(page, "Stop").click()
    expect(shown(page, re.compile(r"Unfinished, \d+% done"))).to_be_visible()
    page.reload()
    button(page, "Go on").click()
    page.route("**/api/job", lambda route: route.abort(), times=2)  # a dropped request is tried again
    link(page, "Runs").click()
    curve = page.locator(".chart.progress polyline")
    drawn = curve.get_attribute("points")
    page.wait_for_function(
        "(n) => document.querySelector('.progress polyline').points.length > n", arg=drawn.count(",")
    )
    expect(shown(page, "Mum's leaps is tuned.")).to_be_visible()
    button(page, "Before").click()
    expect(page.locator(".run .card.playing")).to_contain_text("Before, melody 1")
    assert_fit_for_a_musician(page)

    link(page, "Teach").click()
    button(page, "Compare blind").click()
    for number in range(1, 7):
        expect(page.locator(".comparing:not([aria-busy])")).to_contain_text(f"Pair {number} of 6")
        page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading", name=re.compile(r"You chose the tuned one in \d of 6"))).to_be_visible()

    link(page, "Compose").click()
    page.get_by_role("radio", name="Waltz").check()
    control(page, "Taste").select_option(label="Mum's leaps")
    shares = []
    for strength in ("0", "2"):
        compose(page, Pieces="8", Bars="16", **{"How much": strength})
        shares.append(np.mean([leaps(melody_on(card)) for card in cards(page).all()]))
    assert shares[1] > shares[0] + 0.1, shares


def test_teach_by_example(page, tmp_path):
    files = sorted(write_tunes(tmp_path / "tunes", walking_tunes(5)).iterdir())
    link(page, "Teach").click()
    offered(page)
    page.get_by_label("Add tunes that you love").set_input_files([*files, write(tmp_path / "notes.abc", "no music")])
    expect(page.get_by_role("alert")).to_contain_text("notes.abc: not an ABC file")
    expect(button(page, "Tune like my tunes")).to_be_visible()
    shown(page, re.compile("^Details$")).last.click()
    control(page, "Steps").fill("1")
    page.keyboard.press("Enter")
    expect(shown(page, "my-taste-1 is tuned.")).to_be_visible()
    expect(shown(page, "From 5 tunes.")).to_be_visible()
    assert RunDirectory(Path("checkpoints/my-taste-1")).manifest()["settings"]["like"] == "like"
    link(page, "Compose with it").click()
    expect(control(page, "Taste")).to_have_value("./checkpoints/my-taste-1")
    expect(cards(page).locator(".lines")).to_have_count(4)


def test_runs(page, trained_once, prior):
    shutil.copytree(trained_once, "checkpoints/first")
    write("rules.py", "open('ran', 'w').close()\ndef rising(batch): return batch.interval > 0")
    preset = write("rules.toml", '[rules.rising]\nfunction = "rules.py:rising"\nweight = 1')
    rltuner.RLTuner("own-rules", prior=prior, preset=preset, **QUICK).train(0, progress=False)
    Path("ran").unlink()

    link(page, "Runs").click()
    link(page, "first Finished").click()
    expect(page.get_by_role("heading", name="first")).to_be_visible()
    assert_fit_for_a_musician(page)
    shown(page, "Details: its settings").click()
    expect(page.get_by_role("img", name="Merit, by which the best is chosen went from")).to_be_visible()
    page.get_by_role("button", name="Step 768").click()
    expect(page.locator(".run .card").first).to_contain_text("Step 768, melody 1")

    control(page, "Its name").fill("second")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="second")).to_be_visible()
    button(page, "Tune it further").click()
    expect(shown(page, "second is tuned.")).to_be_visible()
    assert RunDirectory(Path("checkpoints/second")).steps()[-1] == 1536
    button(page, "Remove it").click()
    button(page, "Remove this model?").click()

    expect(page.get_by_role("heading", name="own-rules")).to_be_visible()
    page.locator(".run form .primary").click()
    expect(page.get_by_role("alert")).to_contain_text("whose code runs only when named")
    assert not Path("ran").exists() and not Path("checkpoints/second").exists()
