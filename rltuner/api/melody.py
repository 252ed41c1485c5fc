"""`Melody`: a tune with every way in and out."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from rltuner.display import piano_roll, web
from rltuner.display.score import score_svg
from rltuner.display.synth import wav_bytes
from rltuner.errors import InputError, unknown
from rltuner.files import PathLike, as_path, free_stems, write_new
from rltuner.formats import note_seq
from rltuner.formats.abc.writer import abc_text
from rltuner.formats.midi import writer as midi_writer
from rltuner.formats.midi.reader import parse_midi
from rltuner.formats.musicxml.writer import musicxml_bytes
from rltuner.music.tune import Tune, encode_tune, lead_steps
from rltuner.reading.extraction import to_tune
from rltuner.reading.note_seq import from_note_seq
from rltuner.reading.reader import read_tune

if TYPE_CHECKING:
    import pretty_midi
    from matplotlib.axes import Axes

WRITERS: dict[str, Callable[[Tune], bytes]] = {
    "mid": midi_writer.midi_bytes,
    "wav": wav_bytes,
    "musicxml": musicxml_bytes,
    "abc": lambda tune: abc_text(tune).encode(errors="replace"),
    "png": piano_roll.roll_png,
    "svg": lambda tune: piano_roll.roll_svg(tune).encode(),
}
_MOST_DISPLAYED = 12


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    text = formats if isinstance(formats, str) else " ".join(formats)
    words = [word.lstrip(".") for word in text.lower().replace(",", " ").split()] or [""]
    names = [{"midi": "mid", "xml": "musicxml"}.get(word, word) for word in words]
    for name in names:
        if name not in WRITERS:
            raise unknown("format", name, WRITERS)
    return list(dict.fromkeys(names))


@dataclass(kw_only=True)
class Melody(Tune):
    """Notes, each (pitch, start_step, length_steps), with their key, metre and tempo. A step is a sixteenth."""

    file: Path | None = field(default=None, compare=False)  # where it was read from, or first saved
    _events: list[int] | None = field(default=None, repr=False, compare=False)

    @classmethod
    def _of(cls, tune: Tune, **changed: Any) -> Self:
        return cls(**{each.name: getattr(tune, each.name) for each in dataclasses.fields(Tune)} | changed)

    @property
    def events(self) -> list[int]:
        """One event a step, with the tonic on C: as composed, or for other melodies as a model would hear them."""
        if self._events is not None:
            return self._events
        events: list[int] = encode_tune(self).events[lead_steps(self) :][: self.length_steps].tolist()
        return events

    def save(self, path: PathLike) -> Path:
        """Write .mid, .wav, .musicxml, .abc, or a piano roll as .png or .svg. An existing file is never replaced."""
        if not self.notes:
            raise InputError("the melody is silent, so there is nothing to save; compose another")
        file = write_new(path, WRITERS[parse_formats(as_path(path).suffix)[0]](self))
        self.file = self.file or file
        return file

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the piano roll."""
        return piano_roll.plot_roll(self, piano_roll.axes_or_new(ax))

    def sheet(self) -> web.Html:
        """The engraved score, which displays in Jupyter."""
        return web.image("image/svg+xml", score_svg(self).encode(), "Score")

    def to_pretty_midi(self) -> "pretty_midi.PrettyMIDI":
        return midi_writer.to_pretty_midi(self)

    @classmethod
    def from_pretty_midi(cls, midi: "pretty_midi.PrettyMIDI", part: int | str | None = None) -> Self:
        return cls._of(to_tune(parse_midi(midi_writer.pretty_midi_bytes(midi)), part))

    def to_note_sequence(self) -> Any:
        return note_seq.to_note_sequence(self)

    def to_note_seq_melody(self) -> Any:
        return note_seq.to_note_seq_melody(self)

    @classmethod
    def from_note_seq(cls, music: Any, part: int | str | None = None) -> Self:
        """From note-seq's `NoteSequence` or `Melody`."""
        return cls._of(from_note_seq(music, part))

    def to_json(self) -> dict[str, Any]:
        return {
            "file": None if self.file is None else str(self.file),
            "notes": [list(note) for note in self.notes],
            "events": self.events,
            "key": str(self.key),
            "meter": str(self.meter),
            "chords": [str(chord) for chord in self.chords],
            "harmony": [list(span) for span in self.harmony],
            "triplets": list(self.triplets),
            "form": [list(section) for section in self.form],
            "voices": {name: [list(note) for note in notes] for name, notes in self.voices.items()},
            **{
                name: getattr(self, name)
                for name in ("tempo_qpm", "pickup_steps", "length_steps", "swing", "title", "part", "changes")
            },
        }

    def _repr_html_(self) -> str:
        return str(web.melody_html(self))

    def __repr__(self) -> str:
        return f"<Melody {web.caption(self)}>"


class Melodies(list[Melody]):
    """A list that displays in Jupyter. `seed` composes the same ones again."""

    seed: int | None

    def __init__(self, melodies: Iterable[Melody] = (), seed: int | None = None) -> None:
        super().__init__(melodies)
        self.seed = seed

    def save(
        self, directory: PathLike = "midi_out", formats: str | Iterable[str] = "mid", prefix: str = "melody"
    ) -> list[Path]:
        """Write each melody that has notes under the next free number."""
        suffixes, stems, files = parse_formats(formats), free_stems(as_path(directory), prefix), []
        for melody in self:
            while melody.notes:
                stem = next(stems)
                if _claim(first := stem.with_suffix(f".{suffixes[0]}"), WRITERS[suffixes[0]](melody)):
                    melody.file = first
                    files += [first, *(melody.save(stem.with_suffix(f".{suffix}")) for suffix in suffixes[1:])]
                    break
        return files

    def _repr_html_(self) -> str:
        more = [web.tag("p", f"and {len(self) - _MOST_DISPLAYED} more")] if len(self) > _MOST_DISPLAYED else []
        return str(web.join(*map(web.melody_html, self[:_MOST_DISPLAYED]), *more))


def _claim(path: Path, data: bytes) -> bool:
    """Write a new file, unless another process composing into the same folder has just taken the name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as stream:
            stream.write(data)
    except FileExistsError:
        return False
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return True


def read(path: PathLike, *, part: int | str | None = None, tune: int | None = None) -> Melody:
    """The melody of a MIDI, ABC or MusicXML file.

    `part` picks another by number or name, `tune` one of a tunebook's.
    """
    return Melody._of(read_tune(path, part, tune), file=as_path(path))
