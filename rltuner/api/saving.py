"""Numbered files in a folder that other processes may be writing to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rltuner.api.outputs import output_formats
from rltuner.errors import InputError
from rltuner.files import PARTIAL_SUFFIX, write_new
from rltuner.formats.midi.overdub import can_overdub
from rltuner.music.tune import Tune
from rltuner.notation.revision import score_of


def refuse_saving_options(options: Mapping[str, object]) -> None:
    """The commands take these, but in Python nothing is written unasked."""
    for name in sorted(options.keys() & {"format", "formats", "out"}):
        raise InputError(f'{name} belongs to saving; write melodies.save("midi_out", formats="pdf") afterwards')


def save_each(tune: Tune, stems: Iterator[Path], names: Sequence[str]) -> list[Path]:
    """Write a tune in each format, all under the first of `stems` that is free."""
    formats = output_formats()
    # Made first, so that a tune which one format refuses leaves no file.
    contents = {name: formats[name].write(tune) for name in names}
    suffixes = [formats[name].suffix for name in names]
    with _claimed(stems) as stem:
        files = []
        for name, suffix in zip(names, suffixes):
            shares_suffix = suffixes.count(suffix) > 1 and suffix != f".{name}"
            files.append(_written(stem, f".{name}" * shares_suffix + suffix, contents[name]))
        return files


def losses(tune: Tune, names: Sequence[str]) -> list[str]:
    """What of a tune's source the files in these formats lack. MIDI need not hold what a score beside it does."""
    formats, score = [output_formats()[name] for name in names], score_of(tune)
    scores = [each for each in formats if each.is_notation]
    said = [
        f"{each.name} cannot hold {loss}"
        for each in scores or formats
        if each.losses and each.name.lower() != score.format
        for loss in each.losses(score)
    ]
    is_played_only = can_overdub(tune) and all(each.name == "MIDI" for each in formats)
    return list(dict.fromkeys([*([] if is_played_only else score.changes), *said]))


def save_contents(contents: Mapping[str, bytes], stems: Iterator[Path]) -> list[Path]:
    """Each format's file, all under one stem."""
    with _claimed(stems) as stem:
        return [_written(stem, output_formats()[name].suffix, content) for name, content in contents.items()]


def _written(stem: Path, suffix: str, content: bytes | Iterable[bytes]) -> Path:
    """Not synced: that takes three times as long, and a seed gives a melody again."""
    return write_new(f"{stem}{suffix}", content, is_synced=False)


@contextmanager
def _claimed(stems: Iterator[Path]) -> Iterator[Path]:
    """A stem that no file has. A marker holds it, whatever the format, until its own files are there to do so."""
    for stem in stems:
        stem.parent.mkdir(parents=True, exist_ok=True)
        marker = stem.with_name(f".{stem.name}{PARTIAL_SUFFIX}")
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(stem)) from None
        try:
            if not any(Path(f"{stem}{each.suffix}").exists() for each in output_formats().values()):
                yield stem
                return
        finally:
            marker.unlink(missing_ok=True)
