"""The web server of a study."""

import asyncio
import mimetypes
import socket
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from whodecides._support.errors import InputError, explain
from whodecides.experiment.sessions import Answer, Arrival, Identity, Refusal, Sessions, TooEarly
from whodecides.experiment.storage import only_writer
from whodecides.experiment.study import DATA, PUBLIC, load_study

MAX_BYTES = 4096
READ_SECONDS = 10
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the participant's id
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_OPEN_TEXTS = {"language", "direction", "title", "consent", "agree", "decline", "declined"}
_OPEN_TEXTS |= {"offline", "elsewhere", "full", "problem"}


@dataclass(frozen=True)
class Rate:
    burst: float
    each_second: float


SESSION_RATE, ARRIVAL_RATE = Rate(200, 50), Rate(500, 10)


class _Allowance:
    """A token bucket. It is kept by session, so that no address needs to be."""

    def __init__(self, rate: Rate) -> None:
        self.rate, self.left, self.counted = rate, rate.burst, time.monotonic()

    def spend(self, what: str) -> None:
        now = time.monotonic()
        self.left = min(self.rate.burst, self.left + (now - self.counted) * self.rate.each_second)
        self.counted = now
        if self.left < 1:
            raise Refusal(429, f"Over the limit of {self.rate.each_second:g} {what} a second.")
        self.left -= 1


class _Page(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(HEADERS)
        return response


async def _body(request: Request) -> bytes:
    too_large, body = Refusal(413, f"Over the limit of {MAX_BYTES} bytes."), b""
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    # Another site's form cannot send this type, so it cannot start sessions in a visitor's name.
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise Refusal(415, "Send application/json.")
    try:
        async with asyncio.timeout(READ_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, f"The request did not arrive in {READ_SECONDS} s.") from None
    return body


def _refusal(refusal: Refusal) -> Response:
    content = {"error": str(refusal), "reason": refusal.reason}
    again = {"Retry-After": "1"} if refusal.status in (429, 503) else {}
    return JSONResponse(content, refusal.status, HEADERS | again)


def create_app(folder: Path, rate: Rate = SESSION_RATE, arrivals: Rate = ARRIVAL_RATE) -> Starlette:
    """The study in `folder` as an ASGI application, for one process."""
    sessions, newcomers = Sessions(folder), _Allowance(arrivals)
    allowances = defaultdict[Path, _Allowance](lambda: _Allowance(rate))
    if not (folder / PUBLIC / "index.html").is_file():
        raise InputError(f"{folder / PUBLIC} is incomplete. Build the study again.")
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers object

    async def run(who: Identity, action: Callable[[Any], dict]) -> dict:
        if isinstance(who, Arrival) and who.id not in sessions.by_id:
            newcomers.spend("new sessions")
        else:
            allowances[sessions.own(who).file].spend("requests")
        while True:
            try:
                return await run_in_threadpool(action, who)
            except TooEarly as early:
                await asyncio.sleep(early.seconds)

    def endpoint(
        kind: type[Identity], action: Callable[[Any], dict]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                who = kind.model_validate_json(await _body(request))
                return JSONResponse(await run(who, action), headers=HEADERS)
            except ValidationError as error:
                problem = error.errors()[0]
                key = ".".join(map(str, problem["loc"]))[:60] or "The request"
                return _refusal(Refusal(400, f"{key}: {problem['msg']}."))
            except Refusal as refusal:
                return _refusal(refusal)
            except (OSError, InputError) as error:
                print(explain(error), file=sys.stderr, flush=True)
                return _refusal(Refusal(503, "The server could not store this. Try again."))

        return answer

    async def texts(_: Request) -> Response:
        return JSONResponse(
            sessions.study.settings.texts.model_dump(include=_OPEN_TEXTS), 200, HEADERS
        )

    return Starlette(
        routes=[
            Route("/api/texts", texts),
            Route("/api/start", endpoint(Arrival, sessions.start), methods=["POST"]),
            Route("/api/resume", endpoint(Identity, sessions.resume), methods=["POST"]),
            Route("/api/reply", endpoint(Answer, sessions.reply), methods=["POST"]),
            Mount("/", _Page(directory=folder / PUBLIC, html=True)),
        ]
    )


def serve_study(folder: Path, host: str, port: int) -> None:
    """Serve until a signal ends it. There is no access log, since that would hold addresses."""
    load_study(folder)
    with only_writer(folder):
        app = create_app(folder)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
            ) from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"[{host}]" if ":" in host else host
        print(f"Serving {folder} at http://{address}:{listener.getsockname()[1]}/", flush=True)
        print(f"Sessions go to {folder / DATA}. Stop with Ctrl-C.", flush=True)
        config = uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_keep_alive=30,
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])
