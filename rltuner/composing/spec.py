"""A request for melodies, checked and settled: their key, metre, length, chords and register."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltuner.composing import register
from rltuner.composing.defaults import suited_repertoire
from rltuner.composing.given import Given, given_by, opening_steps
from rltuner.composing.harmony import harmony_after, harmony_of_chart, key_of_chart
from rltuner.composing.options import parse_lengths, parse_range
from rltuner.composing.original import Original
from rltuner.errors import InputError, warn
from rltuner.model.inputs import METERS
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import Outline, heard_span, style_doubt, usual_bars, usual_pickup
from rltuner.music.chart import Chart, parse_chart
from rltuner.music.context import Context
from rltuner.music.frame import Frame
from rltuner.music.harmony import bar_by_bar
from rltuner.music.instruments import parse_instrument
from rltuner.music.key import Key
from rltuner.music.meter import Meter
from rltuner.music.styles import STYLES, Style, parse_style
from rltuner.music.timing import can_swing
from rltuner.music.tune import Tune, check_tempo
from rltuner.reading.primer import TypedTune
from rltuner.settings.composing import Request

if TYPE_CHECKING:
    from rltuner.songs.song import Song

_USUAL = Outline()
_SLOWEST_USUAL_QPM, _FASTEST_USUAL_QPM = 20, 400


@dataclass(frozen=True)
class Spec:
    """Steps count from the first note of a pickup, or else from the first bar line."""

    request: Request
    blank: Tune  # the melody to be, without its notes
    context: Context  # what the model is told
    shift: int  # semitones from its events to the notes
    span: register.Span | None
    lengths: tuple[int, ...] | None
    original: Original | None
    given: Given
    song: "Song | None" = None  # where the rhythm is that of words

    @property
    def primer(self) -> Tune | None:
        return self.original.heard if self.original else None

    @property
    def frame(self) -> Frame:
        return self.context.frame

    @property
    def keeps_ending(self) -> bool:
        """Whether this is a variation that ends where its tune does."""
        is_varied = self.primer is not None and self.request.vary is not None
        return bool(
            self.primer and is_varied and self.frame.steps < self.primer.length_steps + self.frame.meter.bar_steps
        )


def style_of(model: NoteRNN, request: Request) -> Style | None:
    """A model that was tuned in a style keeps the key and metre that it was tuned in."""
    if request.style is not None:
        return parse_style(request.style)
    own = model.frame
    return None if own.style is None else dataclasses.replace(parse_style(own.style), key=own.key, meter=own.meter)


def _name(style: Style | None) -> str | None:
    return style.name if style else None


def meter_of(model: NoteRNN, request: Request) -> Meter:
    """Unless a primer has its own."""
    return Meter.parse(request.meter or (style_of(model, request) or model.frame).meter)


def spec_for(model: NoteRNN, request: Request, original: Original | None, outline: Outline = _USUAL) -> Spec:
    style, primer = style_of(model, request), original.heard if original else None
    meter = primer.meter if primer else meter_of(model, request)
    if style and request.style and primer and not request.meter and meter != style.meter:
        warn(f"a {style.name} is in {style.meter}, but the primer's {meter} holds; give --meter to change it")
    key, chart = _key_and_chart(request, primer, model.frame, style, meter)
    lengths = None if request.lengths is None else parse_lengths(request.lengths)
    pickup = _pickup_steps(request, primer, outline, meter, lengths)
    wanted = model.frame.changed(key, meter, outline.bars or _bars(model, request, primer, style, chart))
    steps = _steps(request, primer, wanted, is_planned=bool(style or request.form))
    if original and original.keeps_its_length and steps < original.heard.length_steps + meter.bar_steps:
        steps = original.heard.length_steps
    wanted = dataclasses.replace(wanted, steps=steps)

    # Pieces like a user's own tunes are played as the style nearest to them is.
    played_as = style or (STYLES.get(model.repertoire or "") if model.forms and not primer else None)
    blank = _blank(request, primer, played_as, wanted, pickup, chart)
    # A model that was tuned over chords goes on hearing them as it did then.
    has_own_chords = chart is None and not (primer and primer.harmony)
    harmony = () if has_own_chords else tuple((span.chord, *span[1:]) for span in blank.harmony)
    chords = wanted.chords if has_own_chords else chart.downbeat_chords if chart and harmony else blank.chords
    frame = _servable(model, dataclasses.replace(wanted, chords=chords, style=_name(style)), request)

    notes, asked_span = primer.notes if primer else [], parse_range(request.range) if request.range else None
    span = register.span_for(asked_span, blank.instrument, notes, key)
    if style and span and not (primer or asked_span):
        span = asked_span = register.style_span(style.span, span)
    shift = register.shift_for(frame.key, notes, asked_span, span)
    pitches = [note.pitch for note in notes]
    heard = heard_span((min([span[0], *pitches]), max([span[1], *pitches])), shift) if span else None
    context = Context(frame, harmony=harmony, style=_name(style), pickup_steps=pickup, loop=blank.loop, span=heard)
    if style is None:
        context = dataclasses.replace(context, repertoire=suited_repertoire(model, request, primer is not None))
    given = given_by(original, request, frame.steps, shift) if original else Given.nothing(frame.steps)
    if given.folded:
        blank.changes.append(
            f"{given.folded} notes outside the model's range were folded by octaves for it, "
            "and stay as they were in the melody"
        )
    return Spec(request, blank, context, shift, span, lengths, original, given)


def _key_and_chart(
    request: Request, primer: Tune | None, own: Frame, style: Style | None, meter: Meter
) -> tuple[Key, Chart | None]:
    key = Key.parse(request.key) if request.key is not None else (primer or style or own).key
    chart = None if request.chords is None else parse_chart(request.chords, key, meter)
    if request.chords and chart and request.key is None and not primer:
        if chart.numerals_mode and (chart.numerals_mode == "minor") != (3 in key.triad):
            key = Key.of(key.tonic, chart.numerals_mode, key.fifths)
            chart = parse_chart(request.chords, key, meter)
        elif not chart.has_numerals and chart.chords != own.chords:
            key = key_of_chart(chart.chords)
    return (key if request.scale is None else key.with_scale(request.scale)), chart


def _pickup_steps(
    request: Request, primer: Tune | None, outline: Outline, meter: Meter, lengths: tuple[int, ...] | None
) -> int:
    if primer:
        if request.pickup and not primer.pickup_steps:
            warn('--pickup is ignored, since the primer starts on a bar line; in typed notes mark one: "G4 | C5 D5"')
        if request.pickup is False and primer.pickup_steps:
            warn("--no-pickup is ignored, since the primer has one and is never moved")
        return primer.pickup_steps
    if not (request.pickup or outline.pickup_steps):
        return 0
    steps = outline.pickup_steps or usual_pickup(meter)
    if lengths and all(steps % length for length in lengths):
        steps = lengths[0]
    if not 0 < steps < meter.bar_steps:
        short_of = f"--lengths {request.lengths} leave" if lengths else f"{meter} leaves"
        raise InputError(f"{short_of} no note short enough for --pickup; drop one of them")
    return steps


def _usual_bars(model: NoteRNN, request: Request, style: Style | None) -> int:
    is_own = request.style is None and request.form is None
    return model.frame.bars if is_own else usual_bars(_name(style), request.form) or model.frame.bars


def _bars(model: NoteRNN, request: Request, primer: Tune | None, style: Style | None, chart: Chart | None) -> int:
    if request.bars is not None:
        return request.bars
    usual, charted = _usual_bars(model, request, style), len(chart.bars) if chart else 0
    if primer is None:
        return max(usual, charted)
    bar, pickup = primer.meter.bar_steps, primer.pickup_steps
    own, opening = (-(-(steps - pickup) // bar) for steps in (primer.length_steps, opening_steps(primer)))
    if request.reworks or own > opening:
        return max(own, charted, 1)
    return charted if charted > max(opening, usual) else max(usual * (opening // usual + 1), charted)


def _steps(request: Request, primer: Tune | None, frame: Frame, is_planned: bool) -> int:
    """Where a pickup's length is not added, the last bar is short by it, so that the piece can go round again."""
    if primer is None or not primer.pickup_steps or (primer.loop if request.loop is None else request.loop):
        return frame.steps
    if request.bars is not None:  # it counts the pickup's bar
        return frame.steps - frame.meter.bar_steps + primer.pickup_steps
    is_last_bar_short = primer.length_steps == frame.steps or (is_planned and primer.length_steps < frame.steps)
    return frame.steps if is_last_bar_short else frame.steps + primer.pickup_steps


def _servable(model: NoteRNN, wanted: Frame, request: Request) -> Frame:
    """`wanted`, as a model that may know only one mode or metre can take it."""
    own, features = model.frame, model.prior.network.base.layout.features
    if request.style is not None and (doubt := style_doubt(model, parse_style(request.style))):
        warn(doubt)
    if "meter" not in features and wanted.meter != own.meter:
        raise InputError(
            f"{model.name} knows only {own.meter}, in any key and length; for {wanted.meter} use the shipped model"
        )
    if "meter" in features and wanted.meter not in METERS:
        warn(
            f"{model.name} has never heard {wanted.meter}, so it goes by the beats alone; "
            f"it knows {', '.join(map(str, METERS))}"
        )
    if "mode" in features or wanted.key.mode == own.key.mode:
        return wanted
    relative = Key(wanted.key.fifths, own.key.mode)
    warn(f"{model.name} knows only {own.key.mode}, so it plays the notes of {wanted.key} as if in {relative}")
    return dataclasses.replace(wanted, key=relative)


def _blank(
    request: Request, primer: Tune | None, style: Style | None, frame: Frame, pickup: int, chart: Chart | None
) -> Tune:
    played = _manner(request, primer, style)
    if chart:
        harmony = harmony_of_chart(chart, frame.meter, pickup, frame.steps)
    elif primer and primer.harmony:
        closes = request.end_on_tonic or (request.end_on_tonic is None and not played.loop)
        harmony = harmony_after(primer, frame.key, frame.steps, closes)
    else:
        harmony = bar_by_bar(frame.chords, frame.meter, pickup, frame.steps)
    blank = dataclasses.replace(
        played,
        key=frame.key,
        meter=frame.meter,
        pickup_steps=pickup,
        length_steps=frame.steps,
        harmony=harmony,
    )
    if blank.swing and not can_swing(blank):
        blank.swing = False
        if request.swing:
            warn(f"--swing is ignored, since {frame.meter} has no pairs of eighths to swing; use 4/4, 3/4 or 2/4")
    return blank


def _manner(request: Request, primer: Tune | None, style: Style | None) -> Tune:
    """How the melody is played: as asked, else as in a primer's file, else as the style is."""
    tune = Tune([], title=request.title or (primer.title if primer else ""))
    if source := style if style and (primer is None or isinstance(primer, TypedTune)) else primer:
        tune.tempo_qpm, tune.instrument, tune.swing = source.tempo_qpm, source.instrument, source.swing
    if source := style or primer:
        tune.accompaniment = source.accompaniment
    if primer:
        tune.loop, tune.part, tune.changes = primer.loop, primer.part, list(primer.changes)
    tune.swing = tune.swing if request.swing is None else request.swing
    tune.loop = tune.loop if request.loop is None else request.loop
    if request.tempo is not None:
        check_tempo(request.tempo)
        tune.tempo_qpm = request.tempo
        if not _SLOWEST_USUAL_QPM <= request.tempo <= _FASTEST_USUAL_QPM:
            warn(f"a tempo of {request.tempo:g} quarters a minute is very unusual")
    if request.instrument is not None:
        tune.instrument = parse_instrument(request.instrument)
    return tune
