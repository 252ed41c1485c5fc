"""The arguments of Magenta's `RLTuner`, as settings of ours. docs/magenta.md has the same table."""

from collections.abc import Callable
from typing import Any

from rltuner.errors import InputError
from rltuner.settings.declare import converted


def _as_c(reward_scaler: Any) -> dict[str, Any]:
    if (scaler := converted("reward_scaler", reward_scaler, float)) <= 0:
        raise InputError("reward_scaler is 1 / c, so it must be above 0; to pay no rules use follow_weights=False")
    return {"c": 1 / scaler}


def _as_bars(steps: Any) -> dict[str, Any]:
    return {"bars": -(-converted("num_notes_in_melody", steps, int) // 16)}


def _named(*names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda value: dict.fromkeys(names, value)


_EQUIVALENTS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "reward_scaler": _as_c,
    "num_notes_in_melody": _as_bars,
    "reward_mode": lambda mode: {"preset": "magenta" if mode == "music_theory_all" else f"magenta/{mode}"},
    "exploration_mode": lambda mode: {"exploration": "epsilon" if mode == "egreedy" else mode},
    "output_every_nth": _named("eval_every", "checkpoint_every"),
    "random_action_probability": _named("epsilon_end"),
    "exploration_period": _named("decay_steps"),
    "exploration_steps": _named("decay_steps"),
    "training_steps": _named("steps"),
    "num_steps": _named("steps"),
    "discount_rate": _named("discount"),
    "target_network_update_rate": _named("target_rate"),
    "max_experience": _named("replay_steps"),
}
_MENDS = {
    name: mend
    for names, mend in {
        "output_dir save_name": "give the run's directory as the first argument",
        "note_rnn_checkpoint_dir note_rnn_checkpoint_file note_rnn_checkpoint_name": "give that path as prior",
        "note_rnn_type note_rnn_hparams input_size num_actions": "leave it out, since it is read from the prior's file",
        "dqn_hparams": "give its values one by one, such as discount and target_rate",
        "minibatch_size train_every_nth store_every_nth": "use update_melodies, round_updates and round_melodies",
        "midi_primer priming_mode": "give the primer to compose(primer=...)",
        "training_file_list": "learn from files with rltuner.pretrain, or give them as like",
        "stochastic_observations summary_writer initialize_immediately": "leave it out, since it has no effect here",
    }.items()
    for name in names.split()
}


def from_magentas_names(given: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in given.items() if name not in _EQUIVALENTS}
    for name, value in given.items():
        if name in _MENDS:
            raise InputError(f"{name} is Magenta's argument; {_MENDS[name]}")
        for ours, translated in _EQUIVALENTS[name](value).items() if name in _EQUIVALENTS else ():
            if settings.get(ours) is not None:
                raise InputError(f"{name} is Magenta's name for {ours}, which is set too; keep one")
            settings[ours] = translated
    return settings
