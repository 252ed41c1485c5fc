"""Telling the user how things go: a bar in a terminal, a live cell in Jupyter, plain lines in a log.

The bar is Rich's. In Jupyter, both Rich's and tqdm's need ipywidgets, which many notebooks lack.
"""

import contextlib
import errno
import html
import os
import re
import sys
import time
from typing import Any, Self, TextIO

_LOG_SECONDS = 10.0
_NOTEBOOK_SECONDS = 0.5


def printable(text: object) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", " ".join(str(text).splitlines()))


def one_line(text: str) -> str:
    """A user's text, without what XML or a line of ABC cannot hold."""
    spaced = re.sub(r"[^\S\xa0\u202f]+", " ", str(text)).strip(" ")
    return re.sub(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", "?", spaced)


def counted(count: int, noun: str, what: str) -> list[str]:
    """A line for `changes`, or none for a count of 0."""
    return [f"{count} {noun}{'s' * (count > 1)} {what}".rstrip()] if count else []


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def notice(message: str) -> None:
    say(printable(message), sys.stdout if in_notebook() else sys.stderr)


def say(text: str, stream: TextIO | None) -> None:
    """A reader that has gone, such as `head`, must not stop the work."""
    try:
        if stream is not None and not stream.closed:
            print(text, file=stream, flush=True)
    except OSError as error:
        if stream is sys.stdout and not in_notebook() and error.errno not in (errno.EPIPE, errno.EINVAL):
            raise  # a result that could not be written, as to a full disk
        with contextlib.suppress(OSError, AttributeError), open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())  # type: ignore[union-attr]


class Progress:
    def __init__(self, label: str, total: int | None, shown: bool, done: int = 0) -> None:
        self._label, self._total, self._shown, self._first = label, total, shown, done
        self._started = time.monotonic()
        self._written = -float("inf")
        self._bar: Any = None
        self._cell: Any = None

    def __enter__(self) -> Self:
        if self._shown and in_notebook():
            from IPython.display import display

            self._cell = display({"text/plain": self._label}, raw=True, display_id=True)
        elif self._shown and sys.stderr and sys.stderr.isatty():
            from rich import console, progress

            columns = (
                progress.TextColumn(self._label),
                progress.BarColumn(20),
                progress.TextColumn("{task.description}", markup=False),
            )
            self._bar = progress.Progress(
                *columns, console=console.Console(stderr=True), refresh_per_second=4, redirect_stdout=False
            )
            self._task = self._bar.add_task("", total=self._total, completed=self._first)
            self._bar.start()
        return self

    def update(self, done: int, text: str = "") -> None:
        now, amount = time.monotonic(), f"{done:,}"
        if self._total:
            amount = f"{min(done / self._total, 1):.0%}"
            if self._first < done < self._total:
                left = round((now - self._started) * (self._total - done) / (done - self._first))
                amount += f", {left // 60}:{left % 60:02d} left"
        line = f"{amount}  {text}".rstrip()
        finished = self._total is not None and done >= self._total
        if self._bar:
            self._bar.update(self._task, completed=done, description=line)
        elif self._shown and (finished or now - self._written > (_NOTEBOOK_SECONDS if self._cell else _LOG_SECONDS)):
            self._written = now
            if self._cell:
                bar = f'<progress value="{done}" max="{self._total}"></progress>' if self._total else ""
                self._cell.update(
                    {"text/html": f"{self._label} {bar} {html.escape(line)}", "text/plain": line}, raw=True
                )
            else:
                notice(f"{self._label}: {line}")

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()
