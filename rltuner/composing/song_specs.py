"""A spec for each song of a request. Each has bars and a rhythm of its own."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from rltuner.composing.outlines import outlined
from rltuner.composing.spec import Spec, spec_for
from rltuner.model.note_rnn import NoteRNN
from rltuner.model.plans import Outline
from rltuner.model.sampling import sample
from rltuner.music.context import Contexts
from rltuner.music.styles import STYLES
from rltuner.parallel import single_threaded_blas
from rltuner.settings.composing import Request
from rltuner.songs.planning import Manner, planned_song
from rltuner.songs.rhythm import Rhythms
from rltuner.songs.sections import playings_of, words_of

_SONGS = 3  # a random stream
_PILOTS, _PILOT_BARS = 48, 8
_QUICK_QPM = 120  # over this, a sixteenth is too short for a syllable


def song_specs(
    model: NoteRNN, request: Request, places: Mapping[tuple[str | None, Outline], Sequence[int]], seed: int
) -> dict[int, Spec]:
    """By place."""
    words, specs, heard = words_of(request), {}, {}
    for (style, outline), own_places in places.items():
        asked = dataclasses.replace(outlined(request, style, outline), bars=None, form=None)
        usual = spec_for(model, asked, None, outline._replace(bars=None))
        key, meter, like = usual.blank.key, usual.frame.meter, STYLES[style or "song"]
        if (style, meter) not in heard:
            heard[style, meter] = _rhythms(model, usual, like.is_hymn)
        playings = playings_of(words, request, key, meter)
        pickup = usual.context.pickup_steps
        manner = Manner(
            request.bars, request.pickup, pickup, like.form, like.slurred_share, usual.lengths, not like.is_hymn
        )
        settled = dataclasses.replace(
            asked, key=str(key), pickup=None, lengths=None, density=None, title=request.title or words.first_line
        )
        for place in own_places:
            song = planned_song(playings, heard[style, meter], manner, np.random.default_rng([_SONGS, seed, place]))
            own = dataclasses.replace(settled, bars=song.bars, chords=song.chart)
            specs[place] = dataclasses.replace(
                spec_for(model, own, None, Outline(song.bars, song.pickup_steps)), song=song
            )
    return specs


def _rhythms(model: NoteRNN, usual: Spec, is_hymn: bool) -> Rhythms:
    """The model's own, and so those that it was taught."""
    frame = usual.frame.changed(bars=_PILOT_BARS)
    context = dataclasses.replace(usual.context, frame=frame, harmony=(), pickup_steps=0, loop=False)
    with single_threaded_blas():
        events = sample(model, Contexts.alike(context, _PILOTS), np.random.default_rng(0)).events
    shortest = 2 if (is_hymn or usual.blank.tempo_qpm > _QUICK_QPM) and frame.meter.denominator < 16 else 1
    return Rhythms.heard(events, frame.meter, shortest, usual.lengths, usual.request.density, is_hymn)
