"""What may be asked of a composition."""

from dataclasses import dataclass, replace

from rltuner.music.styles import STYLES
from rltuner.settings.arranging import ACCOMPANIMENT_HELP, CONCERT_PITCH_HELP, VOICES_HELP
from rltuner.settings.declare import setting, settings_of

DEFAULT_MODEL = "melody-tuned"
MOST_MELODIES = 1_000_000


@dataclass(frozen=True)
class Request:
    count: int = setting(1, "how many melodies", least=1, most=MOST_MELODIES, example=4)
    seed: int | None = setting(None, "the same seed gives the same melodies; a fresh one if not given", least=0)
    key: str | None = setting(
        None, 'such as "E minor", "D dorian" or "A harmonic minor"; the model\'s own if not given', makes_a_set=True
    )
    scale: str | None = setting(
        None, 'use only these notes: a scale\'s name, "C D E G A", or semitones above the tonic'
    )
    meter: str | None = setting(None, "such as 6/8; the model's own if not given")
    bars: int | None = setting(None, "the length, a primer included; the model's own if not given", least=1, example=16)
    temperature: float = setting(1.0, "0 is greedy, 1 is the policy as learned, more is wilder", least=0, most=1e6)
    tempo: float | None = setting(None, "quarters a minute; the primer's, or 120, if not given", example=96)
    instrument: str | None = setting(
        None, "a General MIDI name or program (0-127); the primer's, or piano, if not given"
    )
    concert_pitch: bool = setting(False, CONCERT_PITCH_HELP)
    range: str | None = setting(None, 'the lowest and the highest note, such as "C4-G5"')
    chords: str | None = setting(
        None,
        'chords to fit and to add: "Am F C G", "C G | Am F", "I V vi IV", or auto to find them after',
        by_bar=True,
        example="auto",
    )
    end_on_tonic: bool | None = setting(
        None,
        "end on the tonic; if not given, all do but loops, Magenta's networks and runs that learned other endings",
    )
    part: str | None = setting(None, "the primer's part, by number or name; its melody if not given")
    keep_bars: str | None = setting(
        None, 'keep only these bars of the primer and write the rest anew: "1-2,8"; a pickup is bar 0'
    )
    keep_notes: str | None = setting(None, "the same for notes, counted from 1")
    continuation_only: bool = setting(False, "leave the primer out of the result")
    best_of: int = setting(1, "draw this many for each melody kept, and keep the best", least=1, example=4)
    style: str | None = setting(
        None,
        f"it brings its usual key, metre, tempo, range and instrument, and real tunes' forms: {', '.join(STYLES)}",
        makes_a_set=True,
    )
    form: str | None = setting(None, 'a letter or a name for each part: AABB, or "Verse Chorus Verse"')
    pickup: bool | None = setting(None, "start with an upbeat; if not given, as often as the style's real tunes do")
    swing: bool | None = setting(None, "play pairs of eighths long-short; as the primer or the style if not given")
    loop: bool | None = setting(None, "lead from the end back into the start; a WAV then repeats exactly")
    title: str | None = setting(None, "for the score and the files")
    grade: str | None = setting(
        None,
        "sight-reading exercises of grade 1 to 5. Several grades, keys or styles make a set: 1-3",
        makes_a_set=True,
    )
    max_leap: int | None = setting(None, "the widest interval, in semitones: 2 is steps only", least=0, example=5)
    lengths: str | None = setting(None, 'the only note lengths, in sixteenths or by name: "4,8" is "quarter,half"')
    density: str | None = setting(None, "how many notes", choices=("sparse", "normal", "busy"))
    vary: float | None = setting(
        None, "write variations of the primer, from 0.1, a light ornament, to 1, a distant cousin", least=0, most=1
    )
    keep_rhythm: bool = setting(False, "write new pitches to the primer's rhythm")
    voices: str | None = setting(None, VOICES_HELP, example="bass,alto")
    accompaniment: str | None = setting(None, ACCOMPANIMENT_HELP)
    lyrics: str | None = setting(None, "words to set: a text file, or the words with / between the lines", by_line=True)
    hymn_meter: str | None = setting(None, "write a tune for words of this metre: 8.6.8.6, or CM, LM or SM")

    @property
    def has_words(self) -> bool:
        return self.lyrics is not None or self.hymn_meter is not None

    @property
    def reworks(self) -> bool:
        """Whether the primer is a melody to change, rather than an opening to continue."""
        return self.keep_rhythm or any(each is not None for each in (self.keep_bars, self.keep_notes, self.vary))


# The fields that say what kind of melody is meant. A run practises them, and its model keeps them.
REQUESTED = {
    name: replace(settings_of(Request)[name], makes_a_set=False)
    for name in ("style", "key", "scale", "meter", "bars", "chords", "form")
}


@dataclass(frozen=True)
class EvaluationRequest:
    count: int | None = setting(
        None,
        "plain samples from the model, and as many from its prior; 2,000 lines of 8 bars, or as much of longer pieces",
        least=2,
        most=MOST_MELODIES,
    )
    seed: int = setting(0, "fixes the samples", least=0)
    style: str | None = setting(None, "the model's own if not given")
    key: str | None = setting(None, "the model's own if not given")
    meter: str | None = setting(None, "the model's own if not given")
    bars: int | None = setting(None, "the model's own if not given", least=1)
    c: float | None = setting(None, "what divides the theory reward; the run's own if not given", above=0)
    temperature: float = setting(1.0, "of the model's samples; the prior's stay plain", least=0.01, most=1e6)
