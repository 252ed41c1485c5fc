import pytest
from helpers import planned, write
from hypothesis import given
from hypothesis import strategies as st

from rltuner import RLTuner, RLTunerError
from rltuner.settings.tuning import Settings
from rltuner.tuning.choices import known_settings

TOML = 'steps = 200_000\nlearning-rate = 1e-3\nkey = "E minor"\nmeter = "6/8"\ndouble_q = true\n'
YAML = "steps: 200000\nlearning_rate: 1e-3\nkey: E minor\nmeter: 6/8\ndouble_q: yes\n"
EXPECTED = {"steps": 200_000, "learning_rate": 0.001, "key": "E minor", "meter": "6/8", "double_q": True}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", TOML),
        ("a.TOML.txt", "[settings]\n" + TOML),
        ("a.toml", TOML.replace('"E minor"', "“E minor”")),
        ("a.yaml", YAML),
        ("a.yaml", f"```yaml\n{YAML}```\n"),
        ("a.yml", "---\n" + YAML.replace(": ", ":\t")),
    ],
)
def test_files_as_people_save_them(name, text, encoding):
    assert RLTuner(config=write(name, text.replace("\n", "\r\n").encode(encoding))).settings == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "learnig_rate = 1", "a.toml: .*did you mean 'learning_rate'"),
        ("a.toml", 'algorithm = "psy"', "did you mean 'psi'"),
        ("a.toml", "key = E minor", "line 1.*quotes"),
        ("a.toml", "steps = true", "whole number"),
        ("a.toml", "discount = 1.5", "at most 1"),
        ("a.toml", "c = nan", "a number"),
        ("a.yaml", "c: 0,5", "such as 0.6"),
        ("a.yaml", "steps: 20.000", "whole number"),
        ("a.yaml", "c: 1\nc: 2", "twice .at line 2"),
        ("a.yaml", "\n", "is empty"),
        ("a.yaml", "- c", "names and values"),
        ("a.yaml", "c: !!python/object/apply:os.getcwd []", "must be a number"),
        ("a.yaml", "c: &a [*a]", "cannot be read"),
    ],
)
def test_a_bad_file_is_refused_with_the_mend(name, text, message):
    with pytest.raises(RLTunerError, match=message):
        RLTuner(config=write(name, text))


@given(st.sampled_from(["a.toml", "a.yaml"]), st.text("cseps=: \n\"'[]{}0.1-#&*!,", max_size=25))
def test_any_file_gives_settings_or_a_clear_error(name, text):
    try:
        assert set(RLTuner(config=write(name, text)).settings) <= set(known_settings())
    except RLTunerError as error:
        assert "\n" not in str(error)


def test_flags_beat_the_file_which_beats_the_preset_which_beats_the_defaults():
    write("here/mine.toml", 'extends = "magenta"\n[settings]\nc = 3\nseed = 4\ndiscount = 0.7')
    tuner = RLTuner(config=write("here/run.yaml", "preset: mine.toml\nc: 2\nseed: 5"), c=1)
    flat = planned(**tuner.settings)[0].flat_settings
    assert [flat[name] for name in ("c", "seed", "discount", "bars", "clip_norm")] == [1, 5, 0.7, 2, Settings.clip_norm]
