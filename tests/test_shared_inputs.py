"""Files as real tools save them, each with its right answer."""

import json

import pytest

import rltuner
from rltuner.reading.reader import tune_readers


def found_in(path, answer):
    """What the file gives, under the keys of its answer."""
    try:
        melody = rltuner.read(path)
    except rltuner.RLTunerError as error:
        return {"refuse": answer["refuse"] if "refuse" in answer and answer["refuse"] in str(error) else str(error)}
    found = {
        "notes": [list(note) for note in melody.notes],
        "key": str(melody.key),
        "meter": str(melody.meter),
        "pickup_steps": melody.pickup_steps,
        "tunes": len(tune_readers(path)),
    }
    return {name: value for name, value in found.items() if name in answer}


@pytest.mark.parametrize(("folder", "count"), [("variants", 61), ("third-party", 28), ("reported", 53)])
def test_each_file_gives_its_answer(shared, folder, count):
    answers = json.loads((shared / "inputs" / folder / "expected.json").read_text(encoding="utf-8"))
    assert len(answers) >= count
    wrong = {}
    for name, answer in answers.items():
        answer.pop("why", None)
        if (found := found_in(shared / "inputs" / folder / name, answer)) != answer:
            wrong[name] = found
    assert wrong == {}
