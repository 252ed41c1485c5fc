"""What `help()` shows of the public names, and what a natural mistake is told."""

import inspect
from collections.abc import Mapping

import pytest

import rltuner
from rltuner import Melodies, Melody, Rules
from rltuner.music.tune import Tune

ONE = Melody([(60, 0, 4), (62, 4, 12)])


@pytest.mark.parametrize("name", rltuner.__all__)
def test_every_public_member_has_a_docstring(name):
    public = getattr(rltuner, name)
    assert public.__doc__ and not public.__doc__.startswith(f"{name}(")
    own = [base for base in getattr(public, "__mro__", ()) if base.__module__.startswith("rltuner")]
    for member in {member for base in own for member in vars(base) if not member.startswith("_")}:
        value = inspect.getattr_static(public, member)
        if callable(value) or hasattr(value, "__get__"):
            assert inspect.getdoc(getattr(public, member)), member


@pytest.mark.parametrize(
    ("function", "option"),
    [
        *((each, "seed") for each in (rltuner.compose, rltuner.arrange, rltuner.pretrain, rltuner.RLTuner.__init__)),
        *((each, "count") for each in (rltuner.evaluate, rltuner.compare, rltuner.write_report)),
        *((each, "bars") for each in (rltuner.RLTuner.compose, rltuner.RLTuner.evaluate)),
    ],
)
def test_help_shows_each_option_with_its_type(function, option):
    parameters = inspect.signature(function).parameters
    assert parameters[option].annotation is int and f"{option} (int): " in function.__doc__
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())


@pytest.mark.parametrize(
    ("mistake", "mend"),
    [
        (lambda: Melody([60, 62, 64]), r"write them as \[\(60, 0, 4\)"),
        (lambda: Melody("C4 D4"), "write them as"),
        (lambda: Melody([(60, 0, 1.5)]), "in whole numbers"),
        (lambda: Melody(ONE.notes, tempo_qpm="fast"), "quarters a minute"),
        (lambda: Melody(ONE.notes, voices=[(48, 0, 4)]), "voices go by name"),
        (lambda: Melody(ONE.notes, chords=3), "an int is no chord chart"),
        (lambda: Melodies([ONE]).notes, r"melodies\[0\].notes"),
        (lambda: Melodies(["tune.mid"]), r"read\(path\)"),
        (lambda: rltuner.read(["a.mid", "b.mid"]), "a list was given where a path belongs"),
        (lambda: rltuner.RLTuner(rltuner.load("melody")), "a Model was given where a path belongs"),
        (lambda: rltuner.arrange(None), "nothing to arrange"),
        (lambda: rltuner.compose(4), "an int is no model"),
        (lambda: Melody(ONE.notes, tempo=90), "did you mean 'tempo_qpm'"),
        (lambda: rltuner.score(ONE, rules="musical"), "unknown option 'rules'.*preset"),
        (lambda: rltuner.RLTuner().train(steps=3), "did you mean 'num_steps'"),
        (lambda: Melodies([ONE]).save(format="abc"), "did you mean 'formats'"),
        (ONE.save, "it takes path"),
        (lambda: rltuner.arrange(ONE, "bass"), "give its options by name: .*voices"),
        (lambda: rltuner.arrange(ONE, voices=True), 'such as "bass'),
        (lambda: rltuner.arrange(ONE, out="parts"), r"melodies.save\("),
        (lambda: rltuner.compose(format="pdf"), r"melodies.save\("),
        (lambda: rltuner.compose(chords=True), 'such as "auto"'),
        (lambda: rltuner.compose("reel"), 'style="reel"'),
        (lambda: rltuner.load("melody").next_probabilities(ONE), "melody.events"),
        (lambda: rltuner.option(1, "a count", at_least=0), "did you mean 'least'"),
        (lambda: rltuner.History({"eval_reward": [1]})["eval_rewards"], "^unknown series .*did you mean 'eval_reward'"),
        (lambda: Rules().score(ONE), "melody.events"),
        (lambda: Rules().score(ONE.events), r"write \[events\]"),
        (lambda: rltuner.load("melody").log_probability(ONE.events), r"write \[events\]"),
        (lambda: Melody(ONE.notes, harmony="C G"), 'chords="C G"'),
        (lambda: Melody(ONE.notes, form="AB"), "sections are"),
        (lambda: Melody(ONE.notes, pickup_steps="one"), "give the steps"),
        (lambda: Melody.from_pretty_midi("tune.mid"), r"rltuner.read\(path\)"),
        (lambda: ONE.plot("roll.png"), "savefig"),
        (lambda: rltuner.plot_probabilities("melody", "tune.mid", [None] * 3), r"read\(path\)"),
        (lambda: rltuner.read("tunes.abc", tune="Cooley's"), "tune must be a whole number"),
        (lambda: rltuner.worth_rating([ONE], count="two"), "count must be a whole number"),
        (lambda: rltuner.RLTuner(preset=lambda batch: batch.is_note), "with_rule"),
        (lambda: rltuner.RLTuner(like=[ONE]), "name their folder as like"),
        (lambda: Rules("natural"), "write Rules.preset"),
        (lambda: Rules().score([[14]], metre="3/4"), "did you mean 'meter'"),
    ],
)
def test_a_natural_mistake_is_told_its_mend(mistake, mend):
    with pytest.raises(rltuner.RLTunerError, match=mend):
        mistake()


@pytest.mark.parametrize("owner", [rltuner, Melody, Melodies, Rules, rltuner.Model, rltuner.RLTuner, rltuner.History])
def test_every_function_and_method_refuses_wrong_arguments_with_our_error(owner):
    names = [name for name in dir(owner) if not name.startswith("_") and name not in dir(Tune) + dir(Mapping)]
    functions = [each for name in names if inspect.isfunction(each := getattr(owner, name)) or inspect.ismethod(each)]
    functions = [each for each in functions if each not in (rltuner.compare, Rules.without)]  # which take any number
    assert functions
    for function in functions:
        with pytest.raises(rltuner.RLTunerError, match=function.__name__):
            function(*[None] * 20)


def test_a_type_error_from_inside_a_call_is_left_as_it_is():
    with pytest.raises(TypeError) as raised:
        Melodies(len(each) for each in [3])
    assert not isinstance(raised.value, rltuner.RLTunerError)


def test_some_of_the_melodies_or_two_lots_together_can_be_saved():
    both = Melodies([ONE], seed=1) + Melodies([ONE, ONE], seed=2)
    assert len(both.save()) == 3 and len(both[1:].save()) == 2 and both.seed is None
    assert both[:1] + ["tune.mid"] == [ONE, "tune.mid"]  # noqa: RUF005


def test_whole_numbers_of_any_type_are_notes_and_a_list_lacks_a_melodys_members():
    assert Melody([(60.0, 0, 4.0)]).notes == [(60, 0, 4)] and not hasattr(Melodies([ONE]), "plot")
