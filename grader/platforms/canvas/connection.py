"""A connection to Canvas that times out, waits when throttled, and shows the token to Canvas alone."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from grader.records.errors import UsageError

try:
    import canvasapi
    import requests
    from canvasapi.exceptions import CanvasException, Forbidden, Unauthorized
    from canvasapi.upload import Uploader as Uploader
except ImportError:
    raise UsageError('This needs the Canvas extra. In the grader\'s folder, run: pip install ".[canvas]"') from None

TOKEN = "CANVAS_TOKEN"
TIMEOUT = (10, 60)
PAUSES = (1, 2, 4, 8, 16, 32)
FAILURES = (CanvasException, requests.RequestException, ValueError)
REFUSALS = (Forbidden, Unauthorized)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


class _Transport(requests.adapters.HTTPAdapter):
    """Sees every request, redirects included. It alone holds the token, so no log or error of canvasapi's can."""

    def __init__(self, url: str, token: str) -> None:
        super().__init__()
        self._canvas, self._token = _origin(url), token

    def send(self, request: Any, stream: bool = False, timeout: Any = None, *more: Any, **options: Any) -> Any:
        request.headers.pop("Authorization", None)
        sent = request.copy()
        if _origin(request.url) == self._canvas and not request.headers.get("Content-Type", "").startswith(
            "multipart/"
        ):
            sent.headers["Authorization"] = f"Bearer {self._token}"
        # A throttled request was not carried out. After any other failure only a read is safe to repeat.
        for pause in (*PAUSES, None):
            may_repeat = pause is not None and request.method == "GET"
            try:
                response = super().send(sent, stream, TIMEOUT, *more, **options)
                response.request = request
                body = b"" if stream and response.ok else response.content
                is_throttled = response.status_code == 429 or (
                    response.status_code == 403 and b"Rate Limit Exceeded" in body
                )
                if pause is None or not (is_throttled or (may_repeat and response.status_code >= 500)):
                    return response
            except requests.RequestException:
                if not may_repeat:
                    raise
            time.sleep(pause or 0)
        raise AssertionError("The last attempt returns or raises.")


def describe(error: Exception) -> str:
    # A failed request's own text holds its URL, which for a file may be signed.
    return (
        f"the connection failed ({type(error).__name__})"
        if isinstance(error, requests.RequestException)
        else f"{type(error).__name__}: {str(error)[:200]}"
    )


@contextmanager
def connected(url: str, course: int, assignment: int) -> Iterator[Any]:
    """Give canvasapi's assignment."""
    token, url = os.environ.get(TOKEN, "").strip(), url.rstrip("/").removesuffix("/api/v1")
    if not token or not token.isascii() or not token.isprintable():
        raise UsageError(f"Put your Canvas access token in the environment variable {TOKEN}.")
    scheme, host, _ = _origin(url)
    if scheme != "https" and not (scheme == "http" and host in ("127.0.0.1", "localhost", "::1")):
        raise UsageError("--url must start with https://, or the token would travel unencrypted.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        canvas = canvasapi.Canvas(url, "set by the transport")
    # canvasapi has no public way to set a timeout or a retry.
    with canvas._Canvas__requester._session as session:
        for prefix in ("https://", "http://"):
            session.mount(prefix, _Transport(url, token))
        try:
            yield canvas.get_course(course).get_assignment(assignment)
        except FAILURES as error:
            raise UsageError(f"Canvas: {describe(error)}. It is safe to run this again.") from None
