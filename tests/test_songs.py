"""Melodies for words, and songs with a chorus."""

import itertools
import re
from pathlib import Path

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rltuner
from rltuner.corpus.stress import sung
from rltuner.music.syllables import STRESSED

VERSE = [
    "The kettle sings, the morning's grey,",
    "The harbour lights are fading,",
    "I count the boats that sail away",
    "And leave the seagulls waiting.",
]
SECOND = [
    "The postman brings me nothing new,",
    "The garden's going wild,",
    "And every road I wander through",
    "Remembers me a child.",
]
CHORUS = ["Carry me over the water,", "Carry me home to you,", "Follow the turn of the season,", "Under a sky of blue."]
SONG = "\n".join(["[Verse]", *VERSE, "[Chorus]", *CHORUS, "[Verse]", *SECOND, "[Chorus]"])
CHARTS = "[Verse] C Am F G [Chorus] F G C Am F G C C"
pytestmark = pytest.mark.filterwarnings("ignore::rltuner.RLTunerWarning")


def text_of(verse):
    return " ".join(text for text, _ in verse).replace("- ", "")


def part(song, number):
    """Its notes, from the bar line."""
    _, start, length = song.form[number]
    line = start + (song.pickup_steps - start) % song.meter.bar_steps
    return [(pitch, at - line, steps) for pitch, at, steps in song.notes if start <= at < start + length]


def stress_falls(song):
    strengths = [song.meter.strengths[(step - song.pickup_steps) % song.meter.bar_steps] for _, step in song.lyrics]
    ends = [place + 1 for place, (text, _) in enumerate(song.lyrics) if not text.endswith("-")]
    is_stressed = [each.stress == STRESSED for each in sung([text for text, _ in song.lyrics])]
    for start, end in itertools.pairwise([0, *ends]):
        if sum(is_stressed[start:end]) == 1 < end - start:
            *others, main = (strength for _, strength in sorted(zip(is_stressed[start:end], strengths[start:end])))
            yield main > max(others)


@pytest.mark.parametrize(
    "asked", [{}, {"style": "hymn"}, {"style": "waltz"}, {"style": "jig"}, {"style": "standard"}, {"meter": "2/4"}]
)
def test_every_syllable_is_sung_once_with_its_stress_on_the_beat_and_a_breath_after_each_line(asked):
    lines = [*VERSE, *CHORUS]
    songs = rltuner.compose(lyrics=lines, count=6, seed=3, **asked)
    for song in songs:
        assert text_of(song.lyrics) == " ".join(lines) and song.title == VERSE[0].rstrip(",")
        starts = [note.start_step for note in song.notes]
        places = [starts.index(step) for _, step in song.lyrics]
        assert places == sorted(set(places)) and places[0] == 0
        assert {step for name, step, _ in song.markings if name == "slur"} == {
            starts[one] for one, other in itertools.pairwise([*places, len(starts)]) if other > one + 1
        }
        last_words = np.cumsum([len(line.split()) for line in lines]) - 1
        word_ends = [
            after - 1 for (text, _), after in zip(song.lyrics, [*places[1:], len(starts)]) if not text.endswith("-")
        ]
        line_ends, gaps = [word_ends[each] for each in last_words], np.diff([*starts, song.length_steps])
        assert min(gaps[line_ends]) > np.median(gaps)
        assert {place for place, note in enumerate(song.notes) if note.length_steps < gaps[place]} <= set(line_ends)
        assert (song.notes[-1].pitch - song.key.tonic) % 12 == 0
    assert np.mean([each for song in songs for each in stress_falls(song)]) >= 0.9
    assert len({str(song.notes) for song in songs}) == 6


def test_a_marked_stress_moves_the_syllable():
    for word, place in (("*ta-ro", 0), ("ta-*ro", 1)):
        for song in rltuner.compose(lyrics=f"{word} {word} {word} {word} / {word} {word} {word}", count=3, seed=0):
            strengths = np.reshape(
                [song.meter.strengths[(step - song.pickup_steps) % 16] for _, step in song.lyrics], (-1, 2)
            )
            assert (strengths[:, place] > strengths[:, 1 - place]).all() and "*" not in text_of(song.lyrics)


def test_slurs_are_as_frequent_as_the_style_has_them():
    for style in ("hymn", "air", "standard"):
        songs = rltuner.compose(lyrics=[*VERSE, *CHORUS], style=style, count=8, seed=1)
        share = np.mean([len(song.notes) / len(song.lyrics) - 1 for song in songs])
        assert share == pytest.approx(rltuner.music.styles.STYLES[style].slurred_share, abs=0.02)


def test_verses_share_one_tune_and_print_in_every_format():
    (song,) = rltuner.compose(lyrics=[*VERSE, "", *SECOND], style="hymn", seed=2)
    assert [text_of(each) for each in (song.lyrics, *song.verses)] == [" ".join(VERSE), " ".join(SECOND)]
    assert {step for _, step in song.verses[0]} < {note.start_step for note in song.notes}
    for suffix in ("abc", "musicxml", "mid"):
        back = rltuner.read(song.save(f"song.{suffix}"))
        assert (back.notes, back.lyrics) == (song.notes, song.lyrics)
    assert "post" in Path("song.abc").read_text("utf-8") and 'lyric number="2"' in Path("song.musicxml").read_text(
        "utf-8"
    )
    assert f"Verse 2: {' '.join(SECOND)}" in [getattr(each, "text", "") for each in mido.MidiFile("song.mid").tracks[0]]
    assert song.save("song.html").read_text("utf-8").count(">child.<") == 1


def test_users_words_stay_text():
    (song,) = rltuner.compose(lyrics='the <b>bold</b> and \\the %odd #set $x$ "one" |\nthe a~b end of it all', seed=0)
    assert "<b>" not in song.save("song.html").read_text("utf-8") and song.save("song.pdf").read_bytes().startswith(
        b"%PDF"
    )
    for suffix in ("abc", "musicxml"):
        assert rltuner.read(song.save(f"song.{suffix}")).lyrics == song.lyrics


@pytest.mark.parametrize(
    ("meter", "counts", "first_strong"),
    [("CM", (8, 6, 8, 6), 1), ("8.7.8.7", (8, 7, 8, 7), 0), ("SM", (6, 6, 8, 6), 1)],
)
def test_a_hymn_metre_has_a_note_for_each_syllable_of_any_words(meter, counts, first_strong):
    for tune in rltuner.compose(hymn_meter=meter, count=4, seed=0):
        assert len(tune.notes) == sum(counts) and not tune.lyrics and tune.style == "hymn"
        strengths = [tune.meter.strengths[(note.start_step - tune.pickup_steps) % 16] for note in tune.notes]
        lines = np.split(strengths, np.cumsum(counts)[:-1])
        feet = [
            line[place] > line[place - 1 if place else 1]
            for line in lines
            for place in range(first_strong, len(line), 2)
        ]
        assert np.mean(feet) >= 0.9 and all(tune.notes[end - 1].length_steps >= 6 for end in np.cumsum(counts))


def test_words_are_fitted_to_a_hymn_metre_or_refused():
    words = ["The power of heaven comforts me,", "And blessed is the day"]
    (song,) = rltuner.compose(lyrics=words, hymn_meter="8.6", seed=0)
    assert len(song.lyrics) == 14 and text_of(song.lyrics) == " ".join(words)
    with pytest.raises(rltuner.RLTunerError, match=r"has 7 syllables, but the hymn metre has 6"):
        rltuner.compose(lyrics=VERSE, hymn_meter="CM")


def test_words_that_cannot_fit_say_by_how_much(command):
    with pytest.raises(rltuner.RLTunerError, match="more than --bars 2") as refusal:
        rltuner.compose(lyrics=VERSE, style="hymn", bars=2, seed=0)
    least, more = map(int, re.search(r"at least (\d+) bars of 4/4, (\d+) more", str(refusal.value)).groups())
    assert least - more == 2
    for bars in (least, 12, 16):
        (song,) = rltuner.compose(lyrics=VERSE, style="hymn", bars=bars, seed=0)
        assert song.length_steps == 16 * bars and text_of(song.lyrics) == " ".join(VERSE)
    with pytest.raises(rltuner.RLTunerError, match="fewer than --bars 64"):
        rltuner.compose(lyrics="hello", bars=64)


@pytest.mark.parametrize(
    "asked",
    [
        {"lyrics": SONG, "chords": CHARTS},
        {"lyrics": "\n\n".join("\n".join(each) for each in (VERSE, CHORUS, SECOND, CHORUS))},
        {"form": "Verse Chorus Verse Chorus", "chords": CHARTS},
        {"form": "Verse Chorus Verse Chorus", "style": "song"},
    ],
)
def test_a_chorus_lies_higher_repeats_a_hook_and_comes_back_the_same(asked):
    for song in rltuner.compose(count=6, seed=4, **asked):
        assert [name for name, _, _ in song.form] == ["Verse", "Chorus"] * 2
        verse, chorus, second, last = (part(song, number) for number in range(4))
        assert verse == second and chorus[:-1] == last[:-1] and chorus[-1][:2] == last[-1][:2]
        assert np.mean(chorus, axis=0)[0] >= np.mean(verse, axis=0)[0] + 1
        pitches = [pitch for pitch, _, _ in chorus]
        assert any(pitches[:3] == pitches[later : later + 3] for later in range(3, len(pitches)))
        if "lyrics" in asked:
            assert text_of(song.lyrics) == " ".join([*VERSE, *CHORUS, *SECOND, *CHORUS])
        if "chords" in asked:
            chart = " ".join(map(str, song.chords))
            assert re.fullmatch(r"((C Am F G )+(F G C Am F G C C ?)+){2}", chart)


def test_the_form_orders_the_sections_and_may_add_one_with_no_words():
    lyrics = "\n".join(["[Chorus]", *CHORUS, "[Verse]", *VERSE])
    (song,) = rltuner.compose(lyrics=lyrics, form="Intro Verse Chorus Chorus", chords=f"[Intro] G | G {CHARTS}", seed=0)
    assert [name for name, _, _ in song.form] == ["Intro", "Verse", "Chorus", "Chorus"]
    assert song.lyrics[0][1] == song.form[1].start_step and text_of(song.lyrics) == " ".join([*VERSE, *CHORUS, *CHORUS])
    (tune,) = rltuner.compose(chords=f"{CHARTS} [Verse] [Chorus]", seed=0)
    assert [name for name, _, _ in tune.form] == ["Verse", "Chorus"] * 2 and tune.length_steps == 32 * 16


def test_a_form_of_letters_shares_out_the_lines():
    (song,) = rltuner.compose(lyrics=[VERSE[0], VERSE[2], CHORUS[0], SECOND[0]], form="AABA", style="standard", seed=0)
    first, second, bridge, _ = ([pitch for pitch, _, _ in part(song, number)] for number in range(4))
    assert [name for name, _, _ in song.form] == list("AABA") and first == second != bridge


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"lyrics": SONG, "form": "Verse Chorus"}, "no room for 1 .* Verse"),
        ({"lyrics": SONG, "chords": "[Verse] C G [Bridge] F G"}, r"add \[Chorus\]"),
        ({"lyrics": VERSE, "form": "ABA"}, "3 parts cannot share 4 lines"),
        ({"lyrics": VERSE, "primer": "C D E"}, "leave out --primer"),
        ({"lyrics": SONG, "bars": 33}, "32 or 34 bars"),
    ],
)
def test_refusals(asked, cause):
    with pytest.raises(rltuner.RLTunerError, match=cause):
        rltuner.compose(seed=0, **asked)


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.sampled_from(" ".join(VERSE + CHORUS).split()), min_size=1, max_size=9).map(" ".join),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["4/4", "3/4", "6/8", "2/2", "5/4", "7/8", "3/8"]),
    st.sampled_from(
        [
            {},
            {"pickup": False},
            {"max_leap": 4},
            {"lengths": "2,4,8"},
            {"range": "D4-D5"},
            {"loop": True},
            {"density": "busy"},
            {"chords": "I IV V"},
        ]
    ),
)
def test_any_words_combine_with_any_metre_and_limit(lines, meter, limit):
    (song,) = rltuner.compose(lyrics=lines, meter=meter, seed=0, **limit)
    pitches, starts, lengths = np.array(song.notes).T
    assert text_of(song.lyrics) == " ".join(lines) and {step for _, step in song.lyrics} <= set(starts)
    assert np.abs(np.diff(pitches)).max(initial=0) <= limit.get("max_leap", 24)
    assert "lengths" not in limit or set(lengths) <= {2, 4, 8}
    assert "range" not in limit or 62 <= pitches.min() <= pitches.max() <= 74
    assert "pickup" not in limit or song.pickup_steps == 0


def test_a_rhythm_of_sixteenths_is_kept():
    primer = [(60 + place % 5, place, 1) for place in range(12)] + [(60, 12, 4)]
    for tune in rltuner.compose(primer=primer, keep_rhythm=True, count=8, seed=0):
        assert [note[1:] for note in tune.notes] == [note[1:] for note in primer]


def test_a_hymns_syllables_all_start_on_an_eighth():
    words = "The morning light is on the hill / The river runs below"
    hymns = rltuner.compose(lyrics=words, style="hymn", count=8, seed=1)
    assert {(step - hymn.pickup_steps) % 2 for hymn in hymns for _, step in hymn.lyrics} == {0}


@pytest.mark.parametrize("leap", [2, 4])
def test_the_widest_leap_holds_into_every_section_that_comes_back(leap):
    form = "Verse Verse Chorus Verse Chorus Bridge Verse Chorus"
    for song in rltuner.compose(form=form, max_leap=leap, count=3, seed=0):
        assert np.abs(np.diff([note.pitch for note in song.notes])).max() <= leap
        assert song.notes[-1].pitch % 12 == song.key.tonic
