"""The page that `--format html` writes, played in a real browser."""

import wave

import numpy as np
import pytest
from browsing import BROWSERS, assert_sounds, downloaded_by, expect, launched, tablet

import rltuner


def samples(file):
    with wave.open(str(file)) as opened:
        return np.frombuffer(opened.readframes(-1), "<i2").astype(float)


@pytest.mark.parametrize("name", BROWSERS)
def test_a_page_plays_offline_and_gives_the_wav_that_the_command_does(name):
    melodies = rltuner.compose(count=2, bars=4, chords="C G", instrument="flute", seed=0)
    (file,) = melodies.save(".", "html")
    assert file.stat().st_size < 2_000_000
    with launched(name) as browser, tablet(browser, "file:") as context:
        (page := context.new_page()).goto(file.absolute().as_uri())
        first, second = page.locator(".piece").all()
        first.get_by_label("Loop").check()
        first.get_by_role("button", name="Play").click()
        assert_sounds(page)
        first.get_by_label("Loop").uncheck()
        second.get_by_label("Loop").check()
        second.locator(".notehead").nth(2).click()
        expect(page.get_by_role("button")).to_have_text(["Play", "Pause"])
        theirs = samples(downloaded_by(first.get_by_role("link", name="WAV")))
        ours = samples(melodies[0].save("first.wav"))
    assert len(theirs) == len(ours) and np.corrcoef(theirs, ours)[0, 1] > 0.999
