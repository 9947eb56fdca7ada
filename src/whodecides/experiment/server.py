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
from whodecides.experiment.screens import consent_screen
from whodecides.experiment.sessions import Answer, Arrival, Identity, Refusal, Sessions, TooEarly
from whodecides.experiment.storage import only_writer, rehearsal_key
from whodecides.experiment.study import DATA, PUBLIC, load_study

PAGE = Path(__file__).parent / "page"
MAX_BYTES = 64_000
READ_SECONDS = 10
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds the participant's id
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_OPEN_TEXTS = {"language", "direction", "title", "offline", "elsewhere", "bad_link", "problem"}
_OPEN_TEXTS |= {"number_needed", "slider_hint", "unanswered", "enlarge", "close"}
_SHORT_TEXT = 300
_FROM_THE_LINK = ("id", "study_id", "session_id")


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
    """The page is the server's own, as they must speak alike. The study adds its files."""

    def __init__(self, public: Path) -> None:
        super().__init__(directory=PAGE, html=True)
        self.all_directories.append(public)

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
    screen = {"screen": refusal.screen.view()} if refusal.screen else {}
    again = {"Retry-After": "1"} if refusal.status in (429, 503) else {}
    return JSONResponse(content | screen, refusal.status, HEADERS | again)


def create_app(folder: Path, rate: Rate = SESSION_RATE, arrivals: Rate = ARRIVAL_RATE) -> Starlette:
    """The study in `folder` as an ASGI application, for one process."""
    sessions, newcomers = Sessions(folder), _Allowance(arrivals)
    allowances = defaultdict[Path, _Allowance](lambda: _Allowance(rate))
    if not (folder / PUBLIC / "jspsych.js").is_file():
        raise InputError(f"{folder / PUBLIC} is incomplete. Build the study again.")
    large_items = any(
        item.image or item.explanations or len(item.text or "") > _SHORT_TEXT
        for item in sessions.study.items
    )
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers object

    async def run(who: Identity, action: Callable[[Any], dict]) -> dict:
        if who.id in sessions.by_id:
            allowances[sessions.own(who).file].spend("requests")
        elif action == sessions.start:
            newcomers.spend("new sessions")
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
                reason = "bad_link" if key in _FROM_THE_LINK else "problem"
                return _refusal(Refusal(400, f"{key}: {problem['msg']}.", reason))
            except Refusal as refusal:
                return _refusal(refusal)
            except (OSError, InputError) as error:
                print(explain(error), file=sys.stderr, flush=True)
                return _refusal(Refusal(503, "The server could not store this. Try again."))

        return answer

    async def opening(_: Request) -> Response:
        """What the page needs before anyone has consented."""
        settings = sessions.study.settings
        content = settings.model_dump(include={"answers", "double_press_ms", "image_width"})
        content |= {"texts": settings.texts.model_dump(include=_OPEN_TEXTS)}
        content |= {"large_items": large_items}
        content |= {"consent": consent_screen(settings.texts).view()}
        return JSONResponse(content, 200, HEADERS)

    return Starlette(
        routes=[
            Route("/api/study", opening),
            Route("/api/start", endpoint(Arrival, sessions.start), methods=["POST"]),
            Route("/api/resume", endpoint(Arrival, sessions.resume), methods=["POST"]),
            Route("/api/decline", endpoint(Arrival, sessions.decline), methods=["POST"]),
            Route("/api/withdraw", endpoint(Identity, sessions.withdraw), methods=["POST"]),
            Route("/api/reply", endpoint(Answer, sessions.reply), methods=["POST"]),
            Mount("/", _Page(folder / PUBLIC)),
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
        link = f"http://{address}:{listener.getsockname()[1]}/"
        print(f"Serving {folder} at {link}", flush=True)
        print(f"Your own link, to try it: {link}?simulated={rehearsal_key(folder)}")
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
