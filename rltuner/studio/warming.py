"""Loading, while the browser starts, what the first sheet would otherwise wait for."""

from rltuner.api.composing import compose
from rltuner.studio.asking import one_at_a_time
from rltuner.studio.engraving import engraved


def warm_up() -> None:
    with one_at_a_time():
        engraved(compose(bars=2, seed=0, instrument="piano")[0])
