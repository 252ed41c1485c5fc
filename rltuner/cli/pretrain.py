"""Learn a prior from your own music. After a kill, the same command carries on.

rltuner pretrain ~/my-tunes --out mine.safetensors
"""

import argparse
import dataclasses
import re
from collections import Counter

from rltuner.cli.common import Result, add_settings, given, lines
from rltuner.settings.pretraining import PretrainSettings
from rltuner.shell import quoted


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="MIDI, ABC or MusicXML files, folders, or zip and tar archives"
    )
    parser.add_argument("--out", metavar="FILE", required=True, help="the model file to write; it is never replaced")
    add_settings(parser, PretrainSettings)


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.pretraining.pretrain import pretrain

    done = pretrain(arguments.paths, arguments.out, **given(arguments, PretrainSettings))
    notes, tunes = Counter[str](), Counter[str]()
    for _, change in done.changes:
        if match := re.fullmatch(r"(\d+) notes? (.*)", change):
            notes[match[2]] += int(match[1])
            tunes[match[2]] += 1
    said = [f"Skipped {name}: {reason}" for name, reason in done.skipped]
    said += [f"Changed, in {tunes[what]:,} of the tunes: {count:,} notes {what}" for what, count in notes.items()]
    is_no_better = done.held_out_loss is not None and done.held_out_loss == done.start_loss
    outcome = "No epoch beat the start, so nothing was learned from" if is_no_better else "Learned from"
    said.append(
        f"{outcome} {done.tunes - done.held_out_tunes:,} tunes for {done.epochs} epochs, "
        f"starting from {done.started_from}"
    )
    if done.held_out_loss is not None:
        losses = (
            f"{done.held_out_loss:.3f} (at the start {done.start_loss:.3f}; an n-gram baseline {done.ngram_loss:.3f})"
        )
        said.append(f"Held-out loss on {done.held_out_tunes:,} tunes, nats a step: {losses}")
    said.append(f"Wrote {done.file}. Next: rltuner train --prior {quoted(done.file)}")
    reasons = {"skipped": "reason", "changes": "change"}
    listed = {key: [{"file": name, word: text} for name, text in getattr(done, key)] for key, word in reasons.items()}
    return Result(lines(said), dataclasses.asdict(done) | {"file": str(done.file)} | listed)
