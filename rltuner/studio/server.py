"""Listening on this machine only."""

import contextlib
import errno
import logging
import secrets
import signal
import socket
import threading
import webbrowser

import waitress

from rltuner.errors import InputError
from rltuner.studio.app import create_app
from rltuner.studio.folder import check_home
from rltuner.studio.guards import LOOPBACK, Door
from rltuner.studio.job import Job
from rltuner.studio.uploads import MAX_UPLOAD_BYTES
from rltuner.studio.warming import warm_up

_THREADS = 8
# Waitress cuts off a larger request. Up to here, one that is too large is read and gets our own line.
_MAX_REQUEST_BYTES = 4 * MAX_UPLOAD_BYTES
_HELD_IN_MEMORY_BYTES = 200_000_000  # past this, Waitress would spill to a file outside our folder


class Studio:
    """The studio of the working folder. The port is held from here on; 0 is any free one."""

    def __init__(self, port: int = 0) -> None:
        check_home()
        self._socket = _listening(port)
        self._door = Door(self._socket.getsockname()[1], secrets.token_urlsafe(24))

    @property
    def address(self) -> str:
        return self._door.address

    def serve(self, open_browser: bool) -> None:
        """Until Ctrl-C or SIGTERM. A model that is being tuned is saved first."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        threading.Thread(target=warm_up, daemon=True).start()
        if open_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()
        with contextlib.closing(Job()) as job:
            waitress.create_server(
                create_app(self._door, job),
                sockets=[self._socket],
                threads=_THREADS,
                ident="rltuner",
                max_request_body_size=_MAX_REQUEST_BYTES,
                inbuf_overflow=_HELD_IN_MEMORY_BYTES,
                outbuf_overflow=_HELD_IN_MEMORY_BYTES,
            ).run()


def _listening(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"there is no port {port}; give --port a number from 1024 to 65535, or leave it out")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is taken by another program" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(f"port {port} {cause}; give another --port, or leave it out for a free one") from None
