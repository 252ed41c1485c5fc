"""`Melody`: the public face of a tune, with every way in and out.

Inside the package, `melody_of` puts that face on a tune, and `tune_of` takes it off. The readers are imported
where they are used, since loading them would take a tenth of the time to a first melody.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self, SupportsIndex, overload

from rltuner.accompanying.parts import written_parts
from rltuner.api.outputs import output_formats, parse_formats
from rltuner.api.saving import losses, save_contents, save_each
from rltuner.display import piano_roll, web
from rltuner.errors import InputError, MemberError, a_kind
from rltuner.files import PathLike, as_path, free_stems, refuse_existing, write_new
from rltuner.formats.midi import writer as midi_writer
from rltuner.music.chart import parse_chart
from rltuner.music.chords import Chord
from rltuner.music.context import Context
from rltuner.music.harmony import downbeat_chords
from rltuner.music.meter import Meter
from rltuner.music.tune import Tune, encode_tune, lead_steps
from rltuner.notation.fitting import bars_of
from rltuner.settings.declare import converted, listed
from rltuner.settings.documenting import checked_call, checked_methods

if TYPE_CHECKING:
    import pretty_midi
    from matplotlib.axes import Axes

_MOST_DISPLAYED = 12


class _Composed(NamedTuple):
    """A model's own events, which can say more than notes do: a second rest in a row, or which octave is the centre."""

    events: tuple[int, ...]
    music: tuple[object, ...]  # what they stood for
    context: Context | None = None  # that the model was given


class _OfHarmony(tuple[Chord, ...]):
    """A melody's own `chords`. A copy is handed them beside its harmony, and they must not overrule that."""


class _Chords:
    """`Melody.chords`: read from the harmony, and written into it as a chart."""

    def __get__(self, melody: "Melody | None", owner: type) -> Any:
        if melody is None:
            return _OfHarmony()
        return _OfHarmony(downbeat_chords(melody.harmony, melody.meter, melody.pickup_steps, melody.length_steps))

    def __set__(self, melody: "Melody", chords: Any) -> None:
        if not isinstance(chords, _OfHarmony):
            if chords and not isinstance(chords, Iterable):
                raise InputError(f'{a_kind(chords)} is no chord chart; write one such as "C G | Am F"')
            chart = parse_chart(chords, melody.key, melody.meter) if chords else None
            laid = chart.harmony(melody.meter, melody.pickup_steps, melody.length_steps) if chart else []
            if isinstance(chords, str) or replace(tune_of(melody), harmony=laid).chords != melody.chords:
                melody.harmony = laid


@checked_methods
@dataclass(kw_only=True)
class Melody(Tune):
    """Notes, each (pitch, start_step, length_steps), with their key, metre and tempo. A step is a sixteenth.

    `chords` are those on each downbeat. Give either them, as a chart, or `harmony`, and the other follows.
    """

    chords: InitVar[Any] = _Chords()
    file: Path | None = field(default=None, compare=False)  # where it was read from, or first saved
    style: str | None = field(default=None, compare=False)  # that it was composed in
    _composed: _Composed | None = field(default=None, repr=False, compare=False)

    def __post_init__(self, chords: Any) -> None:
        super().__post_init__()
        if chords:
            self.chords = chords  # type: ignore[misc]

    @property
    def events(self) -> list[int]:
        """One event a step, with the tonic on C: as composed, or for other melodies as a model would hear them."""
        if (composed := composed_events(self)) is not None:
            return composed
        tune = tune_of(self)
        events: list[int] = encode_tune(tune).events[lead_steps(tune) :][: tune.length_steps].tolist()
        return events

    def save(self, path: PathLike) -> Path:
        """Write .mid, .wav, .musicxml, .abc, .html, .pdf, or a piano roll as .png or .svg. No file is ever replaced."""
        if not self.notes:
            raise InputError("the melody is silent, so there is nothing to save; compose another")
        refuse_existing(file := as_path(path))
        names = parse_formats(file.suffix)
        write_new(file, output_formats()[names[0]].write(tune_of(self)))
        _tell_losses(self, names)
        self.file = self.file or file
        return file

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the piano roll."""
        return piano_roll.plot_roll(tune_of(self), piano_roll.axes_or_new(ax))

    def sheet(self) -> web.Html:
        """The engraved score, which displays in Jupyter."""
        from rltuner.display.score import score_svg

        return web.image("image/svg+xml", score_svg(tune_of(self)).encode(), "Score")

    def to_pretty_midi(self) -> "pretty_midi.PrettyMIDI":
        """As pretty_midi's object, with its chords and voices."""
        return midi_writer.to_pretty_midi(tune_of(self))

    @classmethod
    def from_pretty_midi(cls, midi: "pretty_midi.PrettyMIDI", part: int | str | None = None) -> Self:
        """The melody of pretty_midi's object, or the `part` that is named by number or name."""
        from rltuner.formats.midi.reader import parse_midi
        from rltuner.reading.sources import whole_tune

        if not hasattr(midi, "instruments"):
            raise InputError(f"{a_kind(midi)} is no PrettyMIDI; open a file with rltuner.read(path)")
        return cls(**_fields(whole_tune(parse_midi(midi_writer.pretty_midi_bytes(midi)), part)))

    def to_note_sequence(self) -> Any:
        """As note-seq's `NoteSequence`."""
        from rltuner.formats import note_seq

        return note_seq.to_note_sequence(tune_of(self))

    def to_note_seq_melody(self) -> Any:
        """As note-seq's `Melody`."""
        from rltuner.formats import note_seq

        return note_seq.to_note_seq_melody(tune_of(self))

    @classmethod
    def from_note_seq(cls, music: Any, part: int | str | None = None) -> Self:
        """From note-seq's `NoteSequence` or `Melody`."""
        from rltuner.reading.note_seq import from_note_seq

        return cls(**_fields(from_note_seq(music, part)))

    def to_json(self) -> dict[str, Any]:
        """As the commands' `--json` gives it."""
        tune = tune_of(self)
        return {
            "file": None if self.file is None else str(self.file),
            "style": self.style,
            "notes": [list(note) for note in tune.notes],
            "events": self.events,
            "key": str(tune.key),
            "meter": str(tune.meter),
            "chords": [str(chord) for chord in tune.chords],
            "harmony": [list(span) for span in tune.harmony],
            "triplets": tune.triplets,
            "form": [list(section) for section in tune.form],
            "voices": {name: [list(note) for note in notes] for name, notes in tune.voices.items()},
            "lyrics": [list(syllable) for syllable in tune.lyrics],
            "verses": [[list(syllable) for syllable in verse] for verse in tune.verses],
            "players": {
                name: [[pitch, start, end - start] for start, end, chord in sorted(chain(*staves)) for pitch in chord]
                for name, staves in (written_parts(tune, bars_of(tune)) if tune.players else ())
            },
            "markings": [list(marking) for marking in tune.markings],
            **{
                name: getattr(tune, name)
                for name in ("tempo_qpm", "pickup_steps", "length_steps", "swing", "loop", "title", "part", "changes")
            },
        }

    def _repr_html_(self) -> str:
        return str(web.melody_html(tune_of(self)))

    def __repr__(self) -> str:
        return f"<Melody {web.caption(self)}>"


@checked_methods
class Melodies(list[Melody]):
    """A list that displays in Jupyter. `seed` composes the same ones again, and `is_set` puts them in one ABC file."""

    seed: int | None
    is_set: bool

    def __init__(self, melodies: Iterable[Melody] = (), seed: int | None = None, is_set: bool = False) -> None:
        super().__init__(listed(melodies))
        for each in self:
            _check_is_melody(each)
        self.seed, self.is_set = seed, is_set

    @overload
    def __getitem__(self, index: SupportsIndex) -> Melody: ...
    @overload
    def __getitem__(self, index: slice) -> "Melodies": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Melody | Melodies":
        if isinstance(index, slice):
            return Melodies(super().__getitem__(index), is_set=self.is_set)
        return super().__getitem__(index)

    def __add__(self, others: list[Any]) -> Any:
        both = super().__add__(others)
        return Melodies(both) if isinstance(others, Melodies) else both  # a plain list may hold paths

    def save(
        self, directory: PathLike = "midi_out", formats: str | Iterable[str] = "mid", prefix: str = "melody"
    ) -> list[Path]:
        """Write each melody that has notes under the next free number. All share one `html` or `pdf`, listed last."""
        folder, names, files = as_path(directory), parse_formats(formats), []
        if (suffix := folder.suffix[1:].lower()) in output_formats() and not folder.is_dir():
            raise InputError(
                f"{folder} is a file's name, but melodies go in a folder; name one, and the format {suffix}"
            )
        melodies = [melody for melody in self if melody.notes]
        tunes = [tune_of(melody) for melody in melodies]
        # Made first, so that a page which is refused leaves no file.
        together = {name: output_formats()[name].together(self.is_set) for name in names if len(tunes) > 1}
        pages = {name: write(tunes) for name, write in together.items() if write}
        if own := [name for name in names if name not in pages]:
            own.sort(key=lambda name: bool(output_formats()[name].write_all))
            stems = free_stems(folder, str(prefix))
            for melody, tune in zip(melodies, tunes):
                files += (written := save_each(tune, stems, own))
                melody.file = written[0]
        files += save_contents(pages, free_stems(folder, f"{prefix}-all")) if pages else []
        for melody in melodies:
            melody.file = melody.file if own else files[0]
            _tell_losses(melody, names)
        return files

    if not TYPE_CHECKING:  # or editors would take any name for a member

        def __getattr__(self, name: str) -> NoReturn:
            if name.startswith("_") or name not in {*dir(Melody), *(each.name for each in dataclasses.fields(Melody))}:
                raise AttributeError(f"'Melodies' object has no attribute {name!r}")
            raise MemberError(f"this is a list of melodies, and {name} belongs to one; write melodies[0].{name}")

    def _repr_html_(self) -> str:
        more = [web.tag("p", f"and {len(self) - _MOST_DISPLAYED} more")] if len(self) > _MOST_DISPLAYED else []
        return str(web.join(*(web.melody_html(tune_of(each)) for each in self[:_MOST_DISPLAYED]), *more))


def _check_is_melody(given: object) -> None:
    if not isinstance(given, Tune):
        raise InputError(f"{a_kind(given)} is no Melody; make one with Melody(notes), or read(path)")


def _tell_losses(melody: Melody, names: Sequence[str]) -> None:
    melody.changes += (
        [change for change in losses(tune_of(melody), names) if change not in melody.changes] if melody.source else []
    )


def melody_of(tune: Tune, *, events: Sequence[int] | None = None, file: Path | None = None, **changed: Any) -> Melody:
    """The tune as a Melody, with any of its fields changed. `events` are those that a model wrote for the result."""
    melody = Melody(**_fields(tune) | changed, file=file)
    if events is not None:
        melody._composed = _Composed(tuple(map(int, events)), _music(melody))  # noqa: SLF001
    return melody


def tune_of(melody: Tune) -> Tune:
    """A plain copy. It is checked afresh, since a user may have edited any field."""
    _check_is_melody(melody)
    return Tune(**_fields(melody))


def composed_events(melody: Tune) -> list[int] | None:
    """The events that a model wrote; None for a melody that was read, typed or edited since."""
    composed = melody._composed if isinstance(melody, Melody) else None  # noqa: SLF001
    return list(composed.events) if composed and composed.music == _music(melody) else None


def keep_context(melody: Melody, context: Context) -> None:
    if composed := melody._composed:  # noqa: SLF001
        melody._composed = composed._replace(context=context)  # noqa: SLF001


def composed_context(melody: Tune) -> Context | None:
    """The style, plan and chords that a model heard while it wrote the `composed_events`."""
    composed = melody._composed if isinstance(melody, Melody) and composed_events(melody) else None  # noqa: SLF001
    return composed.context if composed and composed.context and composed.context.frame.meter == melody.meter else None


def _fields(tune: Tune) -> dict[str, Any]:
    return {each.name: getattr(tune, each.name) for each in dataclasses.fields(Tune)} | {"changes": list(tune.changes)}


def _music(tune: Tune) -> tuple[object, ...]:
    return tuple(tune.notes), tune.key, tune.length_steps


@checked_call
def read(
    path: PathLike, *, part: int | str | None = None, tune: int | None = None, meter: str | Meter | None = None
) -> Melody:
    """The melody of a MIDI, ABC or MusicXML file.

    `part` picks another by number or name, `tune` one of a tunebook's. `meter`, such as "3/4", overrides the
    file's own and any guess.
    """
    from rltuner.reading.reader import read_tune

    tune = None if tune is None else converted("tune", tune, int, 2)
    return melody_of(read_tune(path, part, tune, None if meter is None else Meter.parse(meter)), file=as_path(path))
