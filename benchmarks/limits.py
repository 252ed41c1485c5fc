"""Input just past each limit of docs/limits.md, given to a new process that may use 2 GB. Needs POSIX.

It exits with 1 unless each is refused in one line, with status 2, within two seconds. The notes of a MIDI file must
be read to be counted, so that case has twice as long.
"""

import io
import resource
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path

from support.running import print_table

MOST_SECONDS, MOST_BYTES = 2, 2 * 10**9
HEAD = "X:1\nM:4/4\nL:1/4\nK:C\n"
NOTE = "<note><pitch><step>C</step><octave>4</octave></pitch><duration>4</duration></note>"


def midi(events, quarter_ticks=4):
    body = events + b"\0\xff\x2f\0"
    return b"MThd" + struct.pack(">IHHH", 6, 0, 1, quarter_ticks) + b"MTrk" + struct.pack(">I", len(body)) + body


def musicxml(parts):
    return f"<score-partwise><part-list/>{parts}</score-partwise>"


def zipped(name, size):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, b" " * size)
    return packed.getvalue()


def tar_that_claims(size):
    member = tarfile.TarInfo("tune.mid")
    member.size = size
    return member.tobuf() + bytes(1024)


WHOLE_NOTE = b"\0\x90\x3c\x50\x10\x80\x3c\0"
# The command, where FILE stands for the file; then that file's suffix and a function that makes its contents.
CASES = {
    "A file of 51 MB": ("score FILE", "abc", lambda: HEAD + "%" * 51_000_000),
    "60 MB, packed": ("score FILE", "mxl", lambda: zipped("score.xml", 60_000_000)),
    "MIDI of 9 MB": ("score FILE", "mid", lambda: midi(WHOLE_NOTE * 1_100_000)),
    "MIDI of 10,100 bars": ("score FILE", "mid", lambda: midi(WHOLE_NOTE * 10_100)),
    "MIDI of 310,000 notes": ("score FILE", "mid", lambda: midi(b"\0\x90\x3c\x50\1\x80\x3c\0" * 310_000, 16)),
    "MusicXML of 2.1 million elements": ("score FILE", "xml", lambda: musicxml("<a/>" * 2_100_000)),
    "MusicXML of 1,100 parts": (
        "score FILE",
        "xml",
        lambda: musicxml("".join(f'<part id="{each}"><measure>{NOTE}</measure></part>' for each in range(1100))),
    ),
    "An ABC tune of 510,000 characters": ("score FILE", "abc", lambda: HEAD + "CDEF|" * 102_000),
    "ABC of 10,100 bars": ("score FILE", "abc", lambda: HEAD + "C4|" * 10_100),
    "ABC of 1,100 voices": ("score FILE", "abc", lambda: HEAD + "".join(f"V:{each}\nC4|\n" for each in range(1100))),
    "ABC of a billion parts": ("score FILE", "abc", lambda: HEAD.replace("K:", "P:((A999)999)999\nK:") + "P:A\nG4|"),
    "An archive of 5 GB": ("pretrain FILE --out model.safetensors", "tar", lambda: tar_that_claims(5 * 10**9)),
    "Settings of 1.1 MB": ("train --config FILE", "toml", lambda: "#" * 1_100_000),
    "Arranging 1,100 bars": ("arrange FILE", "abc", lambda: HEAD + "C2E2|" * 1100),
    "A sweep of 10,201 trials": (
        "sweep FILE",
        "toml",
        lambda: f"seeds = {list(range(101))}\n[grid]\nc = {list(range(1, 102))}",
    ),
    "Composing 1,100 bars": ("compose --bars 1100",),
    "Composing 51 million events": ("compose --count 400000",),
    "Composing a million songs": ("compose --hymn-meter CM --count 1000000",),
    "A form of 65 parts": (f"compose --form {'A' * 65}",),
    "A WAV of 21 minutes": ("compose --bars 320 --tempo 60 --format wav",),
    "A page of 510 reels": ("compose --style reel --count 510 --format html",),
    "Training on 260 bars": ("train --bars 260",),
    "A round of 16 million steps": ("train --bars 256 --round-melodies 4096",),
    "Evaluating 520 million events": ("evaluate --count 1000000 --bars 33",),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


def refusal(line, suffix=None, contents=None):
    """Seconds, and the line that refuses it; None for any other outcome."""
    with tempfile.TemporaryDirectory() as folder:
        if contents:
            data = contents()
            Path(folder, f"input.{suffix}").write_bytes(data if isinstance(data, bytes) else data.encode())
        command = [sys.executable, "-m", "rltuner", *line.replace("FILE", f"input.{suffix}").split()]
        began = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=capped, timeout=120)
        seconds, said = time.perf_counter() - began, done.stderr.strip().splitlines()[-1:]
    is_refused = done.returncode == 2 and "Traceback" not in done.stderr and "not enough memory" not in done.stderr
    return seconds, said[0] if is_refused else None


def main():
    found = {name: refusal(*case) for name, case in CASES.items()}
    rows = [[name, f"{seconds:.1f}", said or "NOT REFUSED"] for name, (seconds, said) in found.items()]
    print_table(["Input", "Seconds", "It says"], rows)
    most = {name: MOST_SECONDS * (1 + name.endswith(" notes")) for name in found}
    return any(said is None or seconds > most[name] for name, (seconds, said) in found.items())


if __name__ == "__main__":
    sys.exit(main())
