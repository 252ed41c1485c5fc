"""A voice from its agent: several takes at once, of which the best go on, phrase by phrase."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rltuner.arranging import four_parts
from rltuner.arranging.contexts import lift_of, voice_context
from rltuner.arranging.repeats import repeated_steps, section_starts
from rltuner.arranging.voice_limits import NO_LIMITS, VoiceLimits
from rltuner.model.decoding import Decoder
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.sampling import draw
from rltuner.model.voice_inputs import POINTING, relative
from rltuner.music.accompanied import BASS, SILENT, VOICES, Accompanied, is_above
from rltuner.music.arrays import Array, ByEventMelody, ByMelody, ByMelodyStep, ByStep
from rltuner.music.context import Contexts
from rltuner.music.events import EVENT_COUNT, FIRST_PITCH, HOLD, MIDI_OFFSET, REST, Note
from rltuner.music.key import MODES
from rltuner.music.tune import Tune, lead_steps

LOWEST_PITCH = 28  # a double bass's E
# Half as many takes save a quarter of the time, but the rules charge a bass and an alto a fifth more.
_TAKES, _KEPT = 24, 4
_ROOM = 5  # semitones that an alto has under the melody, however high a tenor goes
_CLOSING_INTERVALS = (0, 3, 4, 8, 9)  # a duet ends on a unison, a third or a sixth
_PARALLEL = 1e-4  # a factor on its chance, in four parts
_RARE = 0.02  # of the likeliest event's chance
_BARS_A_CHOICE, _MOST_CHOICES = 2, 24


@dataclass(frozen=True)
class Agent:
    model: NoteRNN
    # How well each unfinished take keeps the agent's rules. Without it there is one take.
    judge: Callable[[ByMelodyStep, Contexts], ByMelody] | None = None
    keeps_to_chords: bool = False  # then it starts each chord on one of its notes, and takes no rare chances
    on_bar: Callable[[], None] = lambda: None  # told of each bar that is written


class _Takes:
    """A decoder that runs once for all the takes that are alike so far."""

    def __init__(self, decoder: Decoder, count: int) -> None:
        self._decoder, self._rows = decoder, np.zeros(count, dtype=np.intp)
        self.pass_over = decoder.pass_over

    def chances(self) -> ByEventMelody:
        return np.exp(self._decoder.outputs().log_policy).take(self._rows, axis=1)

    def hear(self, events: ByMelody) -> None:
        own = np.empty(self._rows.max() + 1, dtype=events.dtype)
        own[self._rows] = events
        if np.count_nonzero(own[self._rows] != events):
            parted, self._rows = np.unique(self._rows * EVENT_COUNT + events, return_inverse=True)
            self._decoder.select(parted // EVENT_COUNT)
            own = parted % EVENT_COUNT
        self._decoder.hear(own)

    def select(self, takes: Array) -> None:
        kept, self._rows = np.unique(self._rows[takes], return_inverse=True)
        self._decoder.select(kept)


def with_voice(
    tune: Tune, agent: Agent, rng: np.random.Generator, asked: VoiceLimits = NO_LIMITS, ends: Sequence[Note] = ()
) -> Tune:
    """The voice stays between its neighbours, and repeats where the melody and chords do.

    In four parts, `ends` has the last note of each phrase.
    """
    voice = agent.model.frame.voice
    context = voice_context(tune, voice, lift_of(tune))
    assert context.accompanied
    steps, count, lead = context.frame.steps, _TAKES if agent.judge else 1, lead_steps(tune)
    contexts, sources = Contexts.alike(context, count), _sources(tune, steps)
    may_sound, may_change, must_change = _limits(tune, voice, context.accompanied)
    if asked.moves_with_the_melody:
        may_change &= context.accompanied.melody.is_note
    if ends or agent.keeps_to_chords:  # on an eighth, or with the melody
        may_change &= (tune.meter.strength(steps) > 0) | context.accompanied.melody.is_note
    if agent.keeps_to_chords:
        may_sound &= _on_the_chords(tune, voice, context.accompanied)
    pitches = np.arange(EVENT_COUNT) + MIDI_OFFSET + context.accompanied.shift - context.accompanied.lift
    may_sound[:, FIRST_PITCH:] &= asked.may_sound(pitches[FIRST_PITCH:], tune.key)
    if ends:
        fullness, is_hold = four_parts.fullness(voice, context.accompanied), np.arange(EVENT_COUNT)[:, None] == HOLD
        parallels = np.array([relative(name, context) for name in POINTING if "parallel" in name])
        may, must = four_parts.timing(context.accompanied, ends)
        may_change, must_change = may_change & may, must_change | must
        for wanted in four_parts.sounds(voice, context.accompanied, ends)[: None if agent.keeps_to_chords else 1]:
            is_possible = (may_sound & wanted)[:, FIRST_PITCH:].any(axis=1)
            may_sound[is_possible] &= wanted[is_possible]
        may_sound[context.accompanied.melody.pitch == SILENT] = np.arange(EVENT_COUNT) <= REST
    is_near = asked.may_follow(pitches)
    is_near[:FIRST_PITCH] = is_near[:, :FIRST_PITCH] = True
    last = np.full(count, REST)  # each take's latest pitch
    decoder = _Takes(Decoder(agent.model, Contexts.alike(context, 1), steps), count)
    events, sounding = np.zeros((count, steps), dtype=np.int64), np.full((count, steps + 1), REST)
    stride = tune.meter.bar_steps * max(_BARS_A_CHOICE, context.frame.bars // _MOST_CHOICES)
    for step in range(steps):
        held, source = sounding[:, step - 1], sources[step]
        may_hold = may_sound[step, held] & ((held == REST) | ~must_change[step])
        is_repeated = source < step and is_near[sounding[:, source], last].all()
        uniform = np.zeros(0) if is_repeated else rng.random(count, dtype=np.float32)
        if is_repeated:
            is_new = (events[:, source] != HOLD) | (sounding[:, source] != held)
            chosen = np.where(is_new, sounding[:, source], HOLD)
            decoder.pass_over()
        elif not may_change[step] and may_hold.all():
            chosen = np.full(count, HOLD)
            decoder.pass_over()
        else:
            allowed = may_sound[step, :, None] & (may_change[step] | ~may_hold) & is_near[:, last]
            allowed[HOLD], allowed[REST] = may_hold, allowed[REST] & (held != REST)
            chances = allowed * (decoder.chances() + np.float32(1e-20))
            if ends and agent.keeps_to_chords:
                chances *= fullness[step, np.where(is_hold, held, np.arange(EVENT_COUNT)[:, None])]
                chances *= np.where(
                    (parallels[:, step, 1 + last, None] == 1 + np.arange(EVENT_COUNT)).any(axis=0).T, _PARALLEL, 1
                )
            chances[REST] *= chances.sum(axis=0)  # or every limit would be met by falling silent
            chances[REST] += np.float32(1e-30) * (allowed[REST] | ~allowed.any(axis=0))
            chances *= chances >= agent.keeps_to_chords * _RARE * chances.max(axis=0)
            chosen = draw(chances, uniform)
        events[:, step], sounding[:, step] = chosen, np.where(chosen == HOLD, held, chosen)
        last = np.where(chosen >= FIRST_PITCH, chosen, last)
        decoder.hear(chosen)
        if (step + 1) % tune.meter.bar_steps == 0:
            agent.on_bar()
        # Just after a downbeat, so that a take has shown where its bar was leading.
        is_due = step % stride == 0 and lead < step < steps - stride // 2 and source == step
        if agent.judge and (is_due or step == steps - 1):
            rows = np.resize(np.argsort(-agent.judge(events[:, : step + 1], contexts), kind="stable")[:_KEPT], count)
            events, sounding, last = events[rows], sounding[rows], last[rows]
            decoder.select(rows)
    return context.tune(events[0])


def _sources(tune: Tune, steps: int) -> ByStep:
    """From a bar line. The close is written anew, since its first playing had to lead on."""
    lead, sources = lead_steps(tune), np.arange(steps)
    sources[lead : lead + tune.length_steps] = repeated_steps(tune) + lead
    if not tune.loop:
        closing = (tune.notes[-1].start_step + lead - 1) // tune.meter.bar_steps * tune.meter.bar_steps
        sources[max(closing, 0) :] = np.arange(max(closing, 0), steps)
    return sources


def _on_the_chords(tune: Tune, voice: str, accompanied: Accompanied) -> Array:
    """[steps, events]: a chord starts on its own notes, and goes on with those of the key that do not contradict it."""
    lead, melody = lead_steps(tune), accompanied.melody.pitch
    classes = (np.arange(EVENT_COUNT) + MIDI_OFFSET + accompanied.shift - accompanied.lift) % 12
    scale = {(tune.key.tonic + degree) % 12 for degree in (*MODES[tune.key.mode], *tune.key.scale)}
    suits = np.ones((len(melody), EVENT_COUNT), dtype=bool)
    for span in tune.harmony:
        chord, first = span.chord, span.start_step + lead
        tones = {*chord.pitch_classes, chord.bass}
        letters = {tune.key.note_name(tone)[0] for tone in tones - scale}
        passing = {each for each in scale if tune.key.note_name(each)[0] not in letters}
        if 3 in tune.key.triad and (tune.key.tonic + 11) % 12 in tones:
            passing.add((tune.key.tonic + 9) % 12)  # the way up to a minor key's leading note
        suits[first : span.end_step + lead] = np.isin(classes, [*tones, *passing])
        is_close = voice == BASS and span is tune.harmony[-1] and not tune.loop
        suits[first] = np.isin(classes, list(tones))
        if is_close:
            suits[max(first, tune.notes[-1].start_step + lead) : span.end_step + lead] = classes == chord.bass
    if voice != BASS and not tune.voices.keys() - {voice} and not tune.loop:  # with no bass, a fourth is a dissonance
        last = tune.notes[-1]
        is_sweet = np.isin((last.pitch - classes) % 12, _CLOSING_INTERVALS)
        suits[last.start_step + lead :] &= is_sweet
    suits[:, :FIRST_PITCH] = True
    return suits


def _limits(tune: Tune, voice: str, accompanied: Accompanied) -> tuple[Array, ByStep, ByStep]:
    """[steps, events]: what may sound. Then the steps where a note may start, and where none may be held over."""
    melody, lead = accompanied.melody, lead_steps(tune)
    pitches = np.arange(EVENT_COUNT) + MIDI_OFFSET + accompanied.shift
    highest = np.where(melody.pitch == SILENT, 127, melody.pitch - (voice == BASS))
    lowest = np.full(len(highest), LOWEST_PITCH + accompanied.lift)
    for name in sorted(VOICES, key=lambda name: is_above(voice, name)):
        other = getattr(accompanied, name).pitch
        if is_above(name, voice):
            highest = np.minimum(highest, np.where(other == SILENT, 127, other))
        else:
            lowest = np.maximum(lowest, other if name == BASS else np.minimum(other, highest - _ROOM))
    may_sound = (lowest[:, None] <= pitches) & (pitches <= highest[:, None])
    for span in tune.harmony if voice == BASS else ():
        if span.chord.bass != span.chord.root:
            may_sound[span.start_step + lead] &= (pitches - accompanied.lift) % 12 == span.chord.bass
    step = np.arange(len(may_sound)) - lead
    may_sound[step < tune.notes[0].start_step] = False
    may_sound[:, :FIRST_PITCH] = True
    off_triplet_beats = np.add.outer(tune.triplets, (1, 2, 3))
    may_change = melody.is_note | ~np.isin(step, off_triplet_beats)
    return may_sound, may_change, np.isin(step, section_starts(tune) if tune.form else ()) & melody.is_note
