"""One self-contained page of tunes, each with its score, a player and its downloads."""

from collections import Counter
from collections.abc import Sequence

from rltuner.display.player import Playable, instruments_html, piece_html, playable, player_script, player_style
from rltuner.display.web import Html, data_url, file_stem, page, tag
from rltuner.errors import InputError
from rltuner.formats.abc.writer import abc_text
from rltuner.formats.midi.writer import midi_bytes
from rltuner.formats.musicxml.writer import musicxml_bytes
from rltuner.music.instruments import written_transposition
from rltuner.music.tune import Tune
from rltuner.notation.fitting import bar_count, bars_of

MAX_TUNES = 500
MAX_NOTES = 100_000
MAX_BARS = 20_000
_OVER_THE_SCORE = ("subtitle", "work", "composer", "lyricist", "poet", "arranger", "translator", "origin")
_UNDER_IT = ("words", "text", "rights")
_FEWEST_FOR_CONTENTS = 4
_STYLE = """
body { max-width: 940px; }
h1 { font-size: 1.1em; font-weight: normal; color: #556; margin: 1.2em 0 0.4em; }
nav { display: flex; flex-wrap: wrap; gap: 0.2em 1.1em; overflow-wrap: anywhere; }
a { color: #24589a; }
article { margin-top: 2em; padding-top: 1em; border-top: 1px solid #dde; }
article h2 { font: 1.6em/1.2 Times, "Times New Roman", serif; text-align: center; margin: 0; border: 0; }
.about { text-align: center; color: #556; margin: 0.2em 0 0.7em; }
.about + .about { margin: -0.6em 0 0.7em; font-style: italic; }
.words { margin: 0 0 0 2em; min-height: 1em; font-family: Times, "Times New Roman", serif; }
@media screen { article { content-visibility: auto; contain-intrinsic-size: auto 640px; } }
@page { margin: 14mm; }
@media print {
  body { max-width: none; padding: 0; }
  h1, nav { display: none; }
  article { margin: 0 0 7mm; padding: 0; border: 0; break-inside: avoid; }
  article h2, .about { break-after: avoid; }
  .about { margin-bottom: 0; font-size: 0.8em; }
}
"""


def tunebook_page(tunes: Sequence[Tune]) -> bytes:
    check_size(tunes)
    titles, pieces = titles_of(tunes), list(map(playable, tunes))
    articles = [_article(number, *each) for number, each in enumerate(zip(titles, tunes, pieces), 1)]
    links = [tag("a", title, href=f"#tune-{number}") for number, title in enumerate(titles, 1)]
    contents = [tag("nav", *links)] if len(tunes) >= _FEWEST_FOR_CONTENTS else []
    heading = titles[0] if len(tunes) == 1 else f"{len(tunes)} melodies"
    body = *contents, *articles, instruments_html(pieces)
    return page(heading, *body, style=_STYLE + player_style(), script=player_script())


def check_size(tunes: Sequence[Tune]) -> None:
    notes = sum(len(notes) for tune in tunes for notes in (tune.notes, *tune.voices.values()))
    bars = sum(tune.length_steps // tune.meter.bar_steps for tune in tunes)
    for count, most, what in (
        (len(tunes), MAX_TUNES, "melodies"),
        (notes, MAX_NOTES, "notes"),
        (bars, MAX_BARS, "bars"),
    ):
        if count > most:
            raise InputError(f"a page holds at most {most:,} {what}, not {count:,}; ask for fewer, or another format")


def titles_of(tunes: Sequence[Tune]) -> list[str]:
    """Tunes with no title are numbered by their place, and those that share one among themselves."""
    given, seen, titles = Counter(tune.title.strip() for tune in tunes), Counter[str](), []
    for place, title in enumerate((tune.title.strip() for tune in tunes), 1):
        seen[title] += 1
        is_shared = given[title] > 1
        titles.append(title + f", no. {seen[title]}" * is_shared if title else "Melody" + f" {place}" * is_shared)
    return titles


def _article(number: int, title: str, tune: Tune, piece: Playable) -> Html:
    files = (
        ("MIDI", "mid", "audio/midi", midi_bytes(tune)),
        ("MusicXML", "musicxml", "application/vnd.recordare.musicxml+xml", musicxml_bytes(tune)),
        ("ABC", "abc", "text/vnd.abc", abc_text(tune).encode()),
    )
    downloads = [
        tag("a", name, href=data_url(media_type, data), download=f"{file_stem(title)}.{suffix}")
        for name, suffix, media_type, data in files
    ]
    return tag(
        "article",
        tag("h2", title),
        *(tag("p", text, class_="about") for text in headings(tune, title)),
        piece_html(piece, title, *downloads),
        *(tag("p", line, class_="words") for line in words_under(tune)),
        id=f"tune-{number}",
    )


def headings(tune: Tune, title: str) -> list[str]:
    """The lines between its title and its score."""
    credits = tune.source.score.credits if tune.source else []
    return [about(tune), *(text for role, text in credits if role in _OVER_THE_SCORE and text != title)]


def words_under(tune: Tune) -> list[str]:
    credits = tune.source.score.credits if tune.source else []
    return [line for role, text in credits if role in _UNDER_IT for line in text.split("\n")]


def about(tune: Tune) -> str:
    """Its key, metre, length and form, for a line under the title."""
    key = "concert " * bool(written_transposition(tune.instrument) % 12) + tune.key.printed
    bars, names = bars_of(tune), [section.name for section in tune.form]
    printed, played = bar_count(bars), int(sum(bar.length / bar.meter.bar_steps for bar in bars) + 0.25)
    length = f"{printed} bar{'s' * (printed != 1)}" + f", {played} with repeats" * (played > printed)
    form = "" if len(names) < 2 else ("" if max(map(len, names)) == 1 else " ").join(names)
    return " · ".join(filter(None, [key, str(tune.meter), length, form]))
