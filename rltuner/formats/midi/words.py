"""The words of a MIDI file."""

import re
from collections.abc import Iterator

from rltuner.files import decode_text
from rltuner.formats.midi.tracks import LYRIC, TEXT, TRACK_NAME, Meta, Track
from rltuner.music.score import Syllable, syllabic

_LEAST_SYLLABLES = 4
_CHORD_NAME = re.compile(rb"\s*%?[A-G][#b]?(m|M|maj|min|dim|aug|sus|add|[-+#b()\d])*(/[A-G][#b]?)?\s*")
_BREAK = re.compile(r"[\s/\\]")  # karaoke files start a line or a page with a slash


def words_of(tracks: list[Track], is_our_own: bool) -> list[tuple[int, Syllable]]:
    """By tick. A word goes on after a hyphen or, in a file that puts spaces between its words, where there is none."""
    metas = sorted(_syllables(tracks, 1 if is_our_own else _LEAST_SYLLABLES), key=lambda meta: meta.tick)
    # Decoded together, since a syllable is too short to tell its encoding.
    texts = decode_text(b"\0".join(meta.body[:200].replace(b"\0", b"") for meta in metas) + b"\0.").split("\0")
    return list(_joined([meta.tick for meta in metas], texts))


def _joined(ticks: list[int], texts: list[str]) -> Iterator[tuple[int, Syllable]]:
    has_spaces, continues = any(text != text.strip(" ") for text in texts), False
    for tick, text, following in zip(ticks, texts, [*texts[1 : len(ticks)], " "]):
        if plain := text.strip().lstrip("/\\").strip():
            has_hyphen = len(plain) > 1 and plain.endswith("-")
            goes_on = has_hyphen or (has_spaces and not _BREAK.match(text[-1]) and not _BREAK.match(following))
            yield tick, Syllable(1, plain.removesuffix("-" * has_hyphen), syllabic(continues, goes_on))
            continues = goes_on


def word_text(syllable: Syllable) -> str:
    """As the standard's practice has it: a space ends a word."""
    return syllable.text + ("" if syllable.goes_on else " ")


def _syllables(tracks: list[Track], least: int) -> list[Meta]:
    """Lyric events; or text events, where a karaoke file's marks or the track's name say that they are words."""
    lyrics = [meta for track in tracks for meta in track.metas if meta.kind == LYRIC and meta.body.strip()]
    chord_names = sum(bool(_CHORD_NAME.fullmatch(meta.body[:20])) for meta in lyrics)
    if len({meta.tick for meta in lyrics}) >= least and (least == 1 or chord_names < 0.8 * len(lyrics)):
        return lyrics
    texts = [[meta for meta in track.metas if meta.kind == TEXT and meta.body.strip()] for track in tracks]
    is_karaoke = any(meta.body.startswith(b"@K") for metas in texts for meta in metas)
    words = [
        meta
        for track, metas in zip(tracks, texts)
        if is_karaoke
        or track.text(TRACK_NAME).casefold() in ("words", "lyrics")
        or any(re.match(rb"[/\\][^\s/\\]", meta.body) for meta in metas)
        for meta in metas
        if not meta.body.startswith(b"@")
    ]
    return words if len({meta.tick for meta in words}) >= _LEAST_SYLLABLES else []
