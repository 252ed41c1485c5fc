"""A model: a network, how its outputs become a policy, and the frame that it composes to."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rltuner.model.forms import Form
from rltuner.model.prior import Prior
from rltuner.model.provenance import Provenance
from rltuner.model.steering import AnyNetwork
from rltuner.music.accompanied import SATB
from rltuner.music.arrays import Array
from rltuner.music.frame import Frame

# How Q-values follow from the outputs.
NO_VALUES = "none"
POLICY_PLUS_VALUE = "policy_plus_value"  # Q or Psi: log policy + V
RATIO_PLUS_VALUE = "ratio_plus_value"  # G: log policy - log prior + V
RAW_LOGITS = "raw_logits"  # Magenta's runs
VALUE_KINDS = (NO_VALUES, POLICY_PLUS_VALUE, RATIO_PLUS_VALUE, RAW_LOGITS)


@dataclass(frozen=True, eq=False, repr=False)
class NoteRNN:
    name: str
    network: AnyNetwork
    frame: Frame
    prior_network: AnyNetwork | None = None
    adds_prior: bool = False  # the policy is proportional to prior * exp(logits)
    values: str = NO_VALUES
    primed: bool = False  # starts from one random event, as Magenta's networks do
    provenance: Provenance = field(default_factory=Provenance)
    triplet_head: Array | None = None  # see `model.triplets`
    # What it writes where a request does not say:
    forms: tuple[Form, ...] = ()  # those of a user's own tunes
    styles: tuple[str, ...] = ()  # or these styles, in turn
    request: Mapping[str, Any] = field(default_factory=dict)  # the fields of a request that it was tuned for
    has_own_endings: bool = False  # it was taught to end otherwise than with a cadence, so none is forced on it
    start_network: AnyNetwork | None = None  # what its run started from, where that was not its prior
    # Where given, its log-policy is a sum of theirs: by the first weight as they are, and by the second with a floor.
    blend: tuple[tuple["NoteRNN", float, float], ...] = ()

    @property
    def hears_form(self) -> bool:
        return "part_ending" in self.network.base.layout.features

    @property
    def is_tuned(self) -> bool:
        return self.prior_network is not None

    @property
    def prior(self) -> "NoteRNN":
        """The model that this one was tuned from, asked for the same kind of melody. A prior's is itself."""
        if self.prior_network is None:
            return self
        name = self.provenance.prior or "prior"
        own: dict[str, Any] = {"forms": self.forms, "styles": self.styles, "request": self.request}
        return NoteRNN(name, self.prior_network, self.frame, primed=self.primed, triplet_head=self.triplet_head, **own)

    @property
    def start(self) -> "NoteRNN":
        """The model that its run started from."""
        return replace(self, network=self.start_network) if self.start_network else self.prior

    def for_voice(self, voice: str | None) -> "NoteRNN":
        """A model of all three lower voices, as that of one. Any other stays as it is."""
        return replace(self, frame=replace(self.frame, voice=voice)) if voice and self.frame.voice == SATB else self

    @property
    def repertoire(self) -> str | None:
        """What its prior hears where no style is named."""
        base = self.network.base
        return base.layout.default_repertoire if isinstance(base, Prior) else None

    @property
    def digest(self) -> str:
        """Of its weights and its repertoire."""
        weights = b"".join(part.flat().tobytes() for part in dict.fromkeys([self.network.base, self.network]))
        return hashlib.sha256(weights + (self.repertoire or "").encode()).hexdigest()
