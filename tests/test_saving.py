"""Files in a folder, the page of results, and a melody that is edited."""

import base64
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import pytest
from helpers import SCALE, write
from made_tunes import made_melody

import rltuner
from rltuner import Melodies, Melody, RLTunerError
from rltuner.api import outputs
from rltuner.api.melody import composed_events, melody_of
from rltuner.display.player import playable
from rltuner.display.score import score_svg


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def names(files):
    return [file.name for file in files]


def test_a_prefix_may_have_a_dot():
    saved = [Melodies([Melody(SCALE)]).save("out", prefix="take.1")[0] for _ in range(2)]
    assert names(saved) == ["take.1-001.mid", "take.1-002.mid"]


def test_both_kinds_of_midi_can_be_asked_for():
    assert names(Melodies([Melody(SCALE)]).save("out", "mid0")) == ["melody-001.mid"]
    assert names(Melodies([Melody(SCALE)]).save("out", "mid,mid0")) == ["melody-002.mid", "melody-002.mid0.mid"]


def test_saves_at_the_same_time_in_different_formats_share_no_stem():
    def save(formats):
        return Melodies(Melody(SCALE) for _ in range(15)).save("out", formats)

    with ThreadPoolExecutor(4) as threads:
        saved = list(threads.map(save, ["mid", "abc", "abc,mid", "svg,musicxml"]))
    assert len({file.stem for files in saved for file in files}) == 60
    assert sorted(Path("out").iterdir()) == sorted(file for files in saved for file in files)


def test_a_new_format_is_one_file(monkeypatch):
    write(
        "more/txt.py", "from rltuner.api.outputs import Format\nFORMAT = Format('.txt', lambda t: b'%d' % len(t.notes))"
    )
    monkeypatch.setattr(outputs, "__path__", [*outputs.__path__, str(Path("more").resolve())])
    outputs.output_formats.cache_clear()
    try:
        assert Melodies([Melody(SCALE)]).save("out", "txt")[0].read_text() == "8"
    finally:
        outputs.output_formats.cache_clear()
        sys.modules.pop("rltuner.api.outputs.txt", None)


def test_one_page_holds_every_score_player_and_download_and_text_stays_text():
    title = '</script><img src=x onerror="alert(1)">&amp;'
    duet = made_melody(1, voices=("bass",), chords=True, title=title)
    melodies = Melodies([duet, Melody([]), Melody(SCALE, form=[("<b>", 0, 16), ("</svg>", 16, 16)])])
    files = melodies.save("out", "html")
    assert names(files) == ["melody-all-001.html"] and duet.file == files[0]
    page = Page(files[0])
    assert [len(page.all(tag)) for tag in ("article", "button", "script", "img", "b")] == [2, 2, 1, 0, 0]
    assert {title, "<b>", "</svg>"} <= set(page.texts)
    addresses = [each[name] for _, each in page.tags for name in ("href", "src") if name in each]
    assert all(address.startswith(("#", "data:")) for address in addresses)
    for link in page.all("a")[:3]:
        back = rltuner.read(write(link["download"], base64.b64decode(link["href"].partition(",")[2])))
        assert (back.notes, back.voices, back.title) == (duet.notes, duet.voices, title)
    sounds = [json.loads(each["data-sound"]) for each in page.all("div") if "data-sound" in each]
    assert [part["name"] for part in sounds[0]["parts"]] == ["Melody", "Bass", "Chords"]
    assert melodies.save("out", "html")[0].read_bytes() == files[0].read_bytes()


def test_too_many_for_a_page_are_refused_before_any_file():
    with pytest.raises(RLTunerError, match="at most 500 melodies"):
        Melodies([Melody(SCALE)] * 501).save("out", "mid,html")
    assert not Path("out").exists()


def test_a_note_under_a_repeat_knows_both_times_that_it_sounds():
    melody = Melody([(60, 0, 16), (62, 16, 16), (60, 32, 16), (64, 48, 16)], form=[("A", 0, 32), ("A", 32, 32)])
    melody.loop = True  # which keeps strict time
    times = re.findall('data-at="(.*?)"', "".join(playable(melody).lines))
    assert times == ["0.000 2.000 4.000 6.000", "2.000 4.000", "6.000 8.000"]


def test_a_score_needs_no_music_font_and_spells_chords_as_typed():
    svg = score_svg(Melody(SCALE, meter="6/8", chords="Bb7sus4 F#m7 Ebb", title="Air"))
    assert not re.search("[\ue000-\uf8ff]", svg)
    assert all(text in re.sub(r"<.*?>|\s", "", svg) for text in ("Air", "♩.=80", "B♭7sus4F♯m7"))


def test_a_page_gives_a_tunes_key_and_its_length_as_printed_and_as_played():
    music = "X:1\nM:3/4\nL:1/4\nK:Bb major\n|: F | B2 c | d2 :| |: e | d2 c | B2 :|\n"
    page = rltuner.read(write("tune.abc", music)).save("tune.html").read_text("utf-8")
    assert "B♭ major · 3/4 · 4 bars, 8 with repeats" in page


def test_a_files_name_is_not_taken_for_a_folder():
    with pytest.raises(RLTunerError, match="name one, and the format html"):
        Melodies([Melody([(60, 0, 4)])] * 2).save("tunes.html")
    assert not Path("tunes.html").exists()


def test_an_edited_melody_is_scored_and_saved_by_its_new_notes():
    melody = rltuner.compose("folk", seed=0, bars=2)[0]
    assert composed_events(melody) == melody.events
    melody.notes[:] = SCALE
    assert composed_events(melody) is None
    typed = Melody(SCALE, melody.key, melody.meter, length_steps=melody.length_steps)
    assert melody.events == typed.events
    assert rltuner.score(melody).to_json()["rewards"] == rltuner.score(typed).to_json()["rewards"]
    assert rltuner.read(melody.save("edited.abc")).notes == SCALE
    melody.notes.append((60, 0, 4))
    with pytest.raises(RLTunerError, match="without overlap"):
        melody.save("broken.mid")


def test_a_copy_shares_nothing_with_its_tune():
    tune = made_melody(0, voices=("bass",), chords=True, triplets=True)
    before, copy = tune.to_json(), melody_of(tune)
    for each in (copy.notes, copy.harmony, copy.triplets, copy.form, copy.voices["bass"]):
        each.clear()
    copy.changes.append("emptied")
    assert tune.to_json() == before and not tune.changes


def test_titles_on_a_page_are_as_given_and_told_apart():
    titles = ["Grade 1", "Grade 2", "", "Grade 2", ""]
    (page,) = rltuner.Melodies(rltuner.Melody(SCALE, title=title) for title in titles).save(".", "html")
    shown = re.findall("<h2>(.*?)</h2>", page.read_text(encoding="utf-8"))
    assert shown == ["Grade 1", "Grade 2, no. 1", "Melody 3", "Grade 2, no. 2", "Melody 5"]
