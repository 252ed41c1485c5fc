"""Measuring a run as it goes, on plain samples."""

from rltuner.analysis.measuring import RULE_PREFIX, Measured, measure
from rltuner.model.note_rnn import NoteRNN
from rltuner.music.context import batched
from rltuner.rewards.term import SHORTFALL
from rltuner.rewards.terms.theory import GAVE_WAY
from rltuner.runs.series import SURELY_MET, UNTAUGHT
from rltuner.tuning.streams import CONFIRMING, EVALUATING
from rltuner.tuning.trainer import Trainer

_CONFIRMING_STEPS = 320_000
_CONFIRMING_WIDTHS = 1.3  # of the 95% interval: two and a half standard errors
_RECORDED = ("net_reward", "kl", "entropy", "distance", "distinct", "difference")


def evaluate(trainer: Trainer) -> tuple[Measured, dict[str, float]]:
    """From the same random numbers each time. Adds to the history, and gives the samples and the figures to log."""
    task, settings = trainer.plan.task, trainer.settings
    found = _measure(trainer, trainer.policy, settings.eval_melodies, EVALUATING)
    rates = {name: figure.value for name, figure in found.figures.items()}
    recorded = {name: rates[name] for name in _RECORDED} | _of_the_wishes(trainer, found) | _untaught(trainer)
    recorded["merit"] = rates["net_reward" if trainer.algorithm.is_regularised else "objective"]
    waived = (recorded[f"rule_{name}"] for name in task.rules.rules if recorded.get(GAVE_WAY + name))
    recorded["merit"] -= sum(waived)
    seem_met = task.rules.targets and all(target.met_by(rates[name]) for name, target in task.rules.targets.items())
    if settings.stop_at_targets and seem_met and _surely_met(trainer):
        recorded[SHORTFALL] = SURELY_MET
    trainer.history.record("eval", trainer.step, rates["log_prior"], rates["theory"], recorded)
    trainer.history.series["target_val_list"].append(trainer.next_value)
    logged = {"reward": rates["objective"], "theory_score": rates["theory"], "prior_likelihood": rates["log_prior"]}
    return found, {f"eval/{name}": value for name, value in (logged | recorded).items()}


def _of_the_wishes(trainer: Trainer, found: Measured) -> dict[str, float]:
    task, rates = trainer.plan.task, {name: figure.value for name, figure in found.figures.items()}
    contexts, events = batched(found.melodies)
    batches = [task.rules.batch(events[rows], alike) for rows, alike in contexts.by_frame()]
    rules = {f"rule_{name}": rates[RULE_PREFIX + name] / task.settings.c for name in task.rules.rules}
    return {name: rates[name] for name in _rates(trainer)} | rules | trainer.objective.evaluate(batches, rates)


def _untaught(trainer: Trainer) -> dict[str, float]:
    """Where the prior has learned a user's tunes before step 0, the figures of the model before that."""
    policy = trainer.policy
    if trainer.history.series["eval_steps"]:
        return {name: value for name, value in trainer.history.evaluation(0).items() if name.startswith(UNTAUGHT)}
    if not (trainer.settings.like and policy.start_network) or "start_from" in trainer.plan.digests:
        return {}
    found = _measure(trainer, policy.start, trainer.settings.eval_melodies, EVALUATING)
    return {UNTAUGHT + name: value for name, value in _of_the_wishes(trainer, found).items()}


def _rates(trainer: Trainer) -> list[str]:
    return ["rests_and_holds", *(("closes", "faults") if trainer.policy.hears_form else ())]


def _measure(trainer: Trainer, model: NoteRNN, count: int, *stream: int) -> Measured:
    plan, seed = trainer.plan, [trainer.settings.seed, *stream]
    return measure(model, trainer.planner, plan.metric, count, seed, rates=_rates(trainer))


def _surely_met(trainer: Trainer) -> bool:
    """Whether a large fresh sample puts every rate well inside its bounds, and not just by luck."""
    task = trainer.plan.task
    count = max(task.settings.eval_melodies, _CONFIRMING_STEPS // trainer.planner.usual_steps)
    found = _measure(trainer, trainer.policy, count, CONFIRMING, trainer.step)
    for name, target in task.rules.targets.items():
        value, *ends = found.figures[name]
        if not all(target.met_by(value + _CONFIRMING_WIDTHS * (end - value)) for end in ends):
            return False
    return True
