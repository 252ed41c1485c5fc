"""Who may ask: a page that knows the token, from our own address."""

import secrets
from dataclasses import dataclass

from flask import Response, abort, request

LOOPBACK = "127.0.0.1"
TOKEN_HEADER = "X-Studio-Token"
_HEADERS = {
    # Styles may be inline because Verovio's are, and the player decodes its samples in WebAssembly.
    # Nothing else may load or run but our own files.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Door:
    """There is no cookie: a browser would send it to every other port of this machine too."""

    port: int
    token: str

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    def admit(self) -> None:
        """Before every request, whether or not its path exists."""
        port = "" if self.port == 80 else f":{self.port}"
        host = request.headers.get("Host", "").lower()
        if host not in (f"{LOOPBACK}{port}", f"localhost{port}"):
            abort(403, "this is not the studio's own host name; open the address that rltuner studio printed")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "another site may not use the studio; open the address that rltuner studio printed")
        # The page's own files have it in their path, so that one script can import another.
        in_path = (request.view_args or {}).get("token")
        given = in_path or request.headers.get(TOKEN_HEADER) or request.args.get("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            abort(403, "the token is missing or old; open the whole address that rltuner studio printed")


def harden(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
