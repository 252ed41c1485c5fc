"""An arrangement's chords and sections, on the steps of its tune."""

from rltuner.formats.arrangement import Arrangement
from rltuner.formats.form import section_letters
from rltuner.music.chords import chord_or_none
from rltuner.music.harmony import ChordSpan, harmony_from_changes
from rltuner.music.tune import Section
from rltuner.reading.melody_line import nearest_step


def harmony_on_steps(arrangement: Arrangement, first_step: int, length_steps: int) -> list[ChordSpan]:
    chords = ((nearest_step(start) - first_step, chord_or_none(text)) for start, text in arrangement.harmony)
    return harmony_from_changes([(step, chord) for step, chord in chords if chord], length_steps)


def form_on_steps(arrangement: Arrangement, first_step: int, length_steps: int) -> list[Section]:
    spans = (
        (name, max(0, nearest_step(start) - first_step), min(nearest_step(end) - first_step, length_steps))
        for name, start, end in arrangement.form
    )
    form = [Section(name, start, end - start) for name, start, end in spans if end > start]
    if arrangement.form_is_named:
        return form
    # An introduction in which the melody is silent has been cut, and takes no letter.
    letters = dict(zip(dict.fromkeys(section.name for section in form), section_letters()))
    return [section._replace(name=letters[section.name]) for section in form]
