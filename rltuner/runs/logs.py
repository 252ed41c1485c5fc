"""TensorBoard logs."""

import itertools
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

_FLUSH_SECONDS = 1.0


class Logs:
    """Written without a background queue, so that `flush` puts everything up to a checkpoint on the disk."""

    def __init__(self, directory: Path, first_step: int) -> None:
        from tensorboardX.proto import event_pb2
        from tensorboardX.record_writer import RecordWriter

        directory.mkdir(exist_ok=True)
        # TensorBoard reads files in the order of their names.
        names = (directory / f"events.out.tfevents.{number:010d}.rltuner" for number in itertools.count())
        self._records = RecordWriter(str(next(name for name in names if not name.exists()).absolute()))
        self._event, self._flushed = event_pb2.Event, time.monotonic()
        self._records.write(self._event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
        # This makes readers drop whatever a killed trainer logged from here on.
        start = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
        self._records.write(self._event(wall_time=time.time(), step=first_step, session_log=start).SerializeToString())

    def write(self, step: int, scalars: Mapping[str, float]) -> None:
        event = self._event(wall_time=time.time(), step=step)
        for tag, value in scalars.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._records.write(event.SerializeToString())
        if time.monotonic() - self._flushed > _FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        self._records.flush()
        self._flushed = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._records.close()
