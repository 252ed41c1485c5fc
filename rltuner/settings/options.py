"""The public functions' options, for editors. Made by `python docs/make_reference.py`."""

from typing import Any, TypedDict


class ComposeOptionsBesideCount(TypedDict, total=False):
    seed: int | None
    """the same seed gives the same melodies; a fresh one if not given."""
    key: Any
    """such as "E minor", "D dorian" or "A harmonic minor"; the model's own if not given."""
    scale: Any
    """use only these notes: a scale's name, "C D E G A", or semitones above the tonic."""
    meter: Any
    """such as 6/8; the model's own if not given."""
    bars: int | None
    """the length, a primer included; the model's own if not given."""
    temperature: float | None
    """0 is greedy, 1 is the policy as learned, more is wilder."""
    tempo: float | None
    """quarters a minute; the primer's, or 120, if not given."""
    instrument: Any
    """a General MIDI name or program (0-127); the primer's, or piano, if not given."""
    concert_pitch: bool | None
    """print every part as it sounds; if not given, a clarinet or the like gets its written part."""
    range: str | None
    """the lowest and the highest note, such as "C4-G5"."""
    chords: Any
    """chords to fit and to add: "Am F C G", "C G | Am F", "I V vi IV", or auto to find them after."""
    end_on_tonic: bool | None
    """end on the tonic; if not given, all do but loops, Magenta's networks and runs that learned other endings."""
    part: Any
    """the primer's part, by number or name; its melody if not given."""
    keep_bars: Any
    """keep only these bars of the primer and write the rest anew: "1-2,8"; a pickup is bar 0."""
    keep_notes: Any
    """the same for notes, counted from 1."""
    continuation_only: bool | None
    """leave the primer out of the result."""
    best_of: int | None
    """draw this many for each melody kept, and keep the best."""
    style: Any
    """it brings its usual key, metre, tempo, range and instrument, and real tunes' forms: reel, jig, hornpipe, waltz,
    hymn, song, standard, baroque, air, march, polka, country-dance, chorale."""
    form: str | None
    """a letter or a name for each part: AABB, or "Verse Chorus Verse"."""
    pickup: bool | None
    """start with an upbeat; if not given, as often as the style's real tunes do."""
    swing: bool | None
    """play pairs of eighths long-short; as the primer or the style if not given."""
    loop: bool | None
    """lead from the end back into the start; a WAV then repeats exactly."""
    title: str | None
    """for the score and the files."""
    grade: Any
    """sight-reading exercises of grade 1 to 5. Several grades, keys or styles make a set: 1-3."""
    max_leap: int | None
    """the widest interval, in semitones: 2 is steps only."""
    lengths: Any
    """the only note lengths, in sixteenths or by name: "4,8" is "quarter,half"."""
    density: str | None
    """how many notes."""
    vary: float | None
    """write variations of the primer, from 0.1, a light ornament, to 1, a distant cousin."""
    keep_rhythm: bool | None
    """write new pitches to the primer's rhythm."""
    voices: Any
    """further voices to write: any of bass, alto and tenor, or satb for all three."""
    accompaniment: str | None
    """written parts for players, with commas between: guitar, picked, piano, bass, walking."""
    lyrics: str | None
    """words to set: a text file, or the words with / between the lines."""
    hymn_meter: str | None
    """write a tune for words of this metre: 8.6.8.6, or CM, LM or SM."""


class ComposeOptions(ComposeOptionsBesideCount, total=False):
    count: int | None
    """how many melodies."""


class EvaluateOptionsBesideCount(TypedDict, total=False):
    seed: int | None
    """fixes the samples."""
    style: Any
    """the model's own if not given."""
    key: Any
    """the model's own if not given."""
    meter: Any
    """the model's own if not given."""
    bars: int | None
    """the model's own if not given."""
    c: float | None
    """what divides the theory reward; the run's own if not given."""
    temperature: float | None
    """of the model's samples; the prior's stay plain."""


class EvaluateOptions(EvaluateOptionsBesideCount, total=False):
    count: int | None
    """plain samples from the model, and as many from its prior; 2,000 lines of 8 bars, or as much of longer pieces."""


class ArrangeOptions(TypedDict, total=False):
    chords: Any
    """a chart with the bars of the score, "C | Am F | G7 | C", or auto; if not given, the file's own or else auto."""
    voices: Any
    """further voices to write: any of bass, alto and tenor, or satb for all three; each replaces the file's own, and
    none removes those."""
    accompaniment: str | None
    """written parts for players, with commas between: guitar, picked, piano, bass, walking."""
    style: Any
    """whose chords and bass to use; guessed if not given."""
    seed: int | None
    """the same seed gives the same arrangement; a fresh one if not given."""
    transpose: Any
    """move the whole score to a key, such as "Bb", or by semitones, such as -2; a chart is in the new key."""
    instrument: Any
    """who plays the melody: a General MIDI name or program (0-127)."""
    concert_pitch: bool | None
    """print every part as it sounds; if not given, a clarinet or the like gets its written part."""
    key: Any
    """the melody's key, if not the one that is found; no note is moved."""
    meter: Any
    """the melody's metre, if not the one that is found."""
    part: Any
    """the melody's part, by number or name; found if not given."""
    tune: int | None
    """the tune, in a file of several; every tune if not given."""


class PretrainOptions(TypedDict, total=False):
    start_from: Any
    """a model to start from, or scratch; auto is the shipped prior, as folk or song."""
    part: Any
    """the part to read from each file, by number or name; the melody if not given."""
    seed: int | None
    """fixes every random choice."""
    epochs: int | None
    """the most passes over the tunes."""
    patience: int | None
    """stop after this many epochs without a better held-out loss."""
    held_out: float | None
    """the share of tunes held out."""
    layers: int | None
    """from scratch: LSTM layers."""
    units: int | None
    """from scratch: units a layer."""
    plain_inputs: bool | None
    """from scratch: see only the last event, as the paper's network does."""
    dropout: float | None
    """the share of activations dropped."""
    weight_decay: float | None
    """decoupled weight decay."""
    learning_rate: float | None
    """the highest rate from scratch; a tenth of it from a model."""
    batch_steps: int | None
    """steps an update; if not given 3,072, or fewer for a few tunes."""
    meter: Any
    """read every file in this metre, such as 3/4; each file's own if not given."""


class TrainOptions(TypedDict, total=False):
    replay_steps: int | None
    """steps that the replay holds."""
    warmup_steps: int | None
    """steps in the replay before learning starts."""
    discount: float | None
    """the discount a step."""
    huber_delta: float | None
    """errors beyond this count linearly."""
    target_update: str | None
    """how the target network follows."""
    target_rate: float | None
    """soft: the share that it moves each update."""
    target_every: int | None
    """hard: updates between copies."""
    exploration: str | None
    """sample, or be greedy but for a random share."""
    temperature_start: float | None
    """boltzmann: the temperature at first."""
    temperature_end: float | None
    """boltzmann: the temperature after decay_steps."""
    epsilon_start: float | None
    """epsilon: the share of random events at first."""
    epsilon_end: float | None
    """epsilon: the share after decay_steps."""
    opening_temperature: float | None
    """explore each melody's first event at this temperature throughout; like the rest if not given."""
    return_lambda: float | None
    """the weight of each later error in a step's aim."""
    double_q: bool | None
    """choose the next event with the online network."""
    ppo_clip: float | None
    """how far a probability ratio may pay."""
    gae_lambda: float | None
    """how far advantages look ahead."""
    action_noise: float | None
    """the deviation of Gaussian noise on the actor's logits."""
    entropy_bonus: float | None
    """the weight of the actor's entropy in its loss."""
    prior: Any
    """the model to tune: a shipped name, a model file or Magenta's; for examples or ratings, melody-tuned."""
    start_from: Any
    """a run, checkpoint or model whose weights a new run starts from."""
    preset: Any
    """rules, targets and settings: a shipped name, or a TOML or YAML file."""
    like: Any
    """tunes (a file, folder or archive) to match, with their metres, keys and forms."""
    algorithm: Any
    """the learning algorithm: a shipped name, or your own as FILE.py:NAME."""
    voice: str | None
    """tune a further voice, or all three, in place of a melody."""
    steps: int | None
    """events to compose in all, rounded up to whole rounds."""
    seed: int | None
    """fixes every random choice."""
    style: Any
    """practise only this style: reel, jig, hornpipe, waltz, hymn, song, standard, baroque, air, march, polka, country-
    dance, chorale."""
    key: Any
    """such as "E minor"; each style's own if not given."""
    scale: Any
    """the notes allowed, such as "C D E F F# G A Bb B"; the key's if not given."""
    meter: Any
    """such as 6/8; without a style, plain lines are practised."""
    bars: int | None
    """bars a melody; without a style, plain lines are practised."""
    chords: Any
    """chords to fit: "Am F C G", "C G | Am F" or "I V vi IV"."""
    form: str | None
    """a letter or a name for each part: AABB, or "Verse Chorus Verse"."""
    c: float | None
    """the reward is log p + theory / c: a lower c follows the rules harder."""
    prior_weight: float | None
    """the factor on log p in the reward."""
    follow_weights: bool | None
    """reward the rules by their weights; if off, they are only reported."""
    multiplier_rate: float | None
    """how fast the weights found for targets and `like` move."""
    stop_at_targets: bool | None
    """end the run once a large sample shows every target met."""
    add_inputs: bool | None
    """give a step LSTM, such as Magenta's, every input feature that it lacks."""
    learning_rate: float | None
    """Adam's rate at the start."""
    adam_beta1: float | None
    """the share of its mean gradient that Adam keeps each update."""
    adam_beta2: float | None
    """the same for the mean square."""
    final_rate_share: float | None
    """the share of learning_rate left after decay_steps."""
    decay_steps: int | None
    """steps over which the learning rate and exploration move."""
    round_melodies: int | None
    """melodies composed at once, in one round."""
    round_updates: int | None
    """updates a round."""
    update_melodies: int | None
    """whole melodies in one update."""
    clip_norm: float | None
    """the largest gradient norm."""
    reward_scale: float | None
    """a factor on the reward that is learned from."""
    eval_every: int | None
    """steps between evaluations."""
    eval_melodies: int | None
    """plain samples an evaluation."""
    checkpoint_every: int | None
    """steps between checkpoints."""
    keep_checkpoints: int | None
    """newest checkpoints kept, beside the best."""
    keep_all: bool | None
    """keep every checkpoint's weights and history."""
    keep_samples: int | None
    """evaluations whose sample melodies are kept."""
    more_like: Any
    """melodies that you like: files, folders or archives."""
    less_like: Any
    """melodies that you do not like."""
    pairs: Any
    """a CSV file with two columns of melodies' files: the better, and the worse."""
    stay_real: bool | None
    """hold the traits that you do not ask to change at those of real tunes; the natural preset sets it."""
    damping: float | None
    """how much a recent error adds to the weights found for like and stay_real, so they swing less."""
