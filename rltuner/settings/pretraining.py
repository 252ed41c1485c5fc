"""The settings of pretraining."""

from dataclasses import dataclass

from rltuner.settings.declare import setting


@dataclass(frozen=True)
class PretrainSettings:
    start_from: str = setting("auto", "a model to start from, or scratch; auto is the shipped prior, as folk or song")
    part: str | None = setting(None, "the part to read from each file, by number or name; the melody if not given")
    seed: int = setting(0, "fixes every random choice", least=0, most=2**62)
    epochs: int = setting(30, "the most passes over the tunes", least=1)
    patience: int = setting(8, "stop after this many epochs without a better held-out loss", least=1)
    held_out: float = setting(0.1, "the share of tunes held out", least=0, most=0.5)
    layers: int = setting(2, "from scratch: LSTM layers", least=1, most=8)
    units: int = setting(128, "from scratch: units a layer", least=4, most=2048)
    plain_inputs: bool = setting(False, "from scratch: see only the last event, as the paper's network does")
    dropout: float = setting(0.2, "the share of activations dropped", least=0, most=0.9)
    weight_decay: float = setting(0.1, "decoupled weight decay", least=0)
    learning_rate: float = setting(0.006, "the highest rate from scratch; a tenth of it from a model", above=0)
    batch_steps: int | None = setting(
        None, "steps an update; if not given 3,072, or fewer for a few tunes", least=16, most=1_000_000
    )
    meter: str | None = setting(None, "read every file in this metre, such as 3/4; each file's own if not given")
