import os
from pathlib import Path

import numpy as np
from helpers import SCALE, meta, midi, track, walking_tunes, write, write_tunes

from rltuner.corpus import parse_cache
from rltuner.corpus.collection import read_corpus
from rltuner.corpus.findings import findings
from rltuner.corpus.parse_cache import ParseCache
from rltuner.music.meter import Meter


def test_an_entry_keeps_triplets_and_voices_on_its_events_steps():
    melody = [(72, 0, 4), *((74 + k, 4 + k * 4 / 3, 4 / 3) for k in range(3)), (72, 8, 12)]
    bars = [(0, meta(3, b"Evening")), (0, meta(0x58, b"\1\2\30\10")), (4, meta(0x58, b"\4\2\30\10"))]
    bass = track([(48, 0, 4), (43, 4, 16)], [(0, meta(3, b"Bass"))])
    write("song.mid", midi(track(extra=bars), track(melody), bass))
    for entry in (read_corpus(["song.mid"]).entries[0] for _ in ("parsed", "cached")):
        assert (entry.title, entry.triplets, str(entry.meter)) == ("Evening", [16], "4/4")
        assert entry.voices["bass"].tolist() == [[48, 12, 4], [43, 16, 16]]
        assert entry.events[12] + 46 + entry.shift == 72


def test_a_folder_1100_deep_is_read():
    folders = [os.path.join(*["d"] * depth) for depth in range(1, 1101)]
    for folder in folders:
        os.mkdir(folder)
    file = Path(folders[-1], "scale.mid")
    file.write_bytes(midi(track(SCALE)))
    try:
        assert [entry.name for entry in read_corpus(["d"]).entries] == [str(file)]
    finally:  # pytest's own cleaning recurses
        file.unlink()
        for folder in reversed(folders):
            os.rmdir(folder)


def test_the_cache_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("RLTUNER_CACHE", "cache")
    monkeypatch.setattr(parse_cache, "MAX_CACHE_BYTES", 150_000)
    rng = np.random.default_rng(0)
    for number in range(100):
        cache = ParseCache()
        cache.put({bytes([number]): [{"events": rng.bytes(4000).hex()}]})
        assert cache.get([b"\0"])
        cache.close()
    cache = ParseCache()
    assert set(cache.get(bytes([number]) for number in (0, 1, 50, 98, 99))) == {b"\0", bytes([98]), bytes([99])}
    cache.close()
    assert Path("cache/parsed/cache.db").stat().st_size < 220_000  # of over 400,000


def test_what_was_found_is_said_and_a_given_metre_is_cached_apart():
    folder = write_tunes("tunes", walking_tunes(3))
    write(
        "tunes/mapped.mid",
        midi(track([(pitch + 2, *when) for pitch, *when in SCALE], [(0, meta(0x58, b"\1\2\30\10"))])),
    )
    assert findings(read_corpus([folder])) == [
        "Read 4 tunes",
        "Metres: 4/4 (4)",
        "Keys: C major (3), D major (1)",
        "The beat or the metre was guessed in 1, such as mapped.mid",
    ]
    assert findings(read_corpus([folder], meter=Meter(3, 4)))[1] == "Metres: 3/4 (4)"


def test_pretrain_takes_a_metre_and_says_what_it_found_first(command):
    folder = write_tunes("tunes", walking_tunes(2))
    assert "not a metre" in command.refuses("pretrain", folder, "--out", "mine.safetensors", "--meter", "3")
    command("pretrain", folder, "--out", "mine.safetensors", "--epochs", 1, "--units", 4, "--meter", "2/4")
    assert command.err.index("Metres: 2/4 (2)") < command.err.index("Learning from")
