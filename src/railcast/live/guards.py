"""Who may talk to the service: the token, and the defences against other web pages in a user's browser."""

import base64
import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from railcast.errors import InputError
from railcast.language import Language, Text, say

SHORTEST_TOKEN = 16
OPEN_PATHS = ("/health",)
SAFE_HEADERS = {
    # Vega compiles its expressions, and so needs eval. No script but our own files can run.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline';"
    " img-src 'self' data:; base-uri 'none'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_exposure(host: str, token: str | None) -> None:
    """Refuse to listen beyond this computer without a token, or anywhere with a weak one."""
    if token is None and not is_loopback(host):
        raise InputError(
            "Other computers could reach '{host}', so it needs a token. Set RAILCAST_TOKEN, or give --token-file.",
            host=host,
        )
    if token is not None and not (len(token) >= SHORTEST_TOKEN and all("!" <= letter <= "~" for letter in token)):
        raise InputError("A token needs {count} or more ASCII characters, and no spaces.", count=SHORTEST_TOKEN)


def language(request: Request) -> Language:
    """That of `?lang=`, or else the one the service was started in."""
    return "zh" if request.query_params.get("lang", request.app.state.lang) == "zh" else "en"


def refusal(request: Request, status: int, problem: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": say(problem, language(request))}, status, headers)


class Guard:
    """Answers a request that may not pass, before any of its body is read."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SAFE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refused = self._refused(Request(scope)) if scope["type"] == "http" else None
        await (refused or self.app)(scope, receive, send_safely)

    def _refused(self, request: Request) -> Response | None:
        headers = request.headers
        # A page can point its own name at 127.0.0.1 (DNS rebinding), but then it sends that name, and has no token.
        if self.token is None and not is_loopback(_hostname(headers.get("host", ""))):
            return refusal(request, 403, Text("With no token, this service answers only as localhost or 127.0.0.1."))
        if request.method not in ("GET", "HEAD") and _from_elsewhere(headers):
            return refusal(request, 403, Text("A web page from another origin may not write here."))
        needs_token = self.token is not None and request.scope["path"] not in OPEN_PATHS
        if needs_token and not secrets.compare_digest(_offered(headers), str(self.token).encode()):
            problem = Text("Send the token as 'Authorization: Bearer TOKEN'. In a browser it is the password.")
            return refusal(request, 401, problem, {"WWW-Authenticate": 'Basic realm="railcast"'})
        return None


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _from_elsewhere(headers: Headers) -> bool:
    """Browsers say where a write comes from, in headers that no page can set. Programs send neither."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _offered(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip().encode() if scheme.lower() == "bearer" else b""
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""
