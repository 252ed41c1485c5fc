"""All that the page offers to choose from."""

from pretty_midi.constants import INSTRUMENT_MAP

from rltuner.api.outputs import output_formats
from rltuner.music.instruments import family
from rltuner.music.key import SCALES
from rltuner.music.players import PLAYERS
from rltuner.music.styles import STYLES
from rltuner.studio.asking import Json
from rltuner.studio.uploads import MAX_UPLOAD_BYTES, TOO_LARGE
from rltuner.studio.wording import LABELS


def choices() -> Json:
    return {
        "labels": LABELS,
        "styles": list(STYLES),
        "scales": list(SCALES),
        "players": [[name, each.title] for name, each in PLAYERS.items()],
        "instruments": [[name, family(program)] for program, name in enumerate(INSTRUMENT_MAP)],
        "formats": [[name, each.suffix, bool(each.together(is_set=True))] for name, each in output_formats().items()],
        "upload": {"most_bytes": MAX_UPLOAD_BYTES, "too_large": TOO_LARGE},
    }
