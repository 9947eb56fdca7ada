"""A study's participants: who is who, their conditions, and what they may do."""

import hashlib
import hmac
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from whodecides._support.errors import InputError
from whodecides.experiment import storage
from whodecides.experiment.script import Reply, Script
from whodecides.experiment.study import DATA, Study, block_orders, blocks_of, load_study
from whodecides.tables.sessions import FORMAT_VERSION, MARK, SessionFile

ABANDONED_AFTER_S = 3600
"""Someone who has been silent this long no longer holds a place in their condition."""
_MOST_RELOADS = 100
Label = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$")]


class Refusal(Exception):
    """`reason` is the name of one of the study's texts, where the page has one to show."""

    def __init__(self, status: int, message: str, reason: str = "problem") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason


class TooEarly(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Identity(BaseModel):
    """The browser makes up the secret, so that it can repeat a first request that got no answer."""

    model_config = ConfigDict(extra="forbid", strict=True)
    id: Label
    secret: Annotated[str, Field(min_length=16, max_length=128, pattern=r"^[\w-]+$")]


class Arrival(Identity):
    simulated: bool = False
    study_id: Label | None = None
    session_id: Label | None = None
    window: (
        tuple[Annotated[int, Field(ge=0, le=10**5)], Annotated[int, Field(ge=0, le=10**5)]] | None
    ) = None


class Answer(Identity):
    reply: Reply


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


@dataclass
class Session:
    file: Path
    header: dict[str, Any]
    finished: bool
    last_seen: float
    script: Script | None = None
    """Rebuilt from the file when it is needed."""
    lock: threading.Lock = field(default_factory=threading.Lock)


class Sessions:
    """Safe to call from many threads. Nothing is answered before it is on the disk."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.by_id, self._arrivals = folder, dict[str, Session](), threading.Lock()
        self.study, self.digest = load_study(folder)
        for stored in storage.stored_sessions(folder):
            header = stored.header
            if header.get("study") != self.digest:
                raise InputError(
                    f"{stored.path} was collected under other settings than {folder} has now. "
                    "Build the study as it was, or move that file away."
                )
            seen = (stored.lines or [header])[-1].get("time", 0)
            self.by_id[header["participant"]] = Session(stored.path, header, stored.finished, seen)

    def own(self, who: Identity) -> Session:
        if not (session := self.by_id.get(who.id)):
            raise Refusal(404, "This id has no session.", "unknown")
        if not hmac.compare_digest(session.header["secret_sha256"], _digest(who.secret)):
            raise Refusal(403, "This id has a session in another browser.", "elsewhere")
        return session

    def _conditions(self, peers: list[Session]) -> tuple[str | None, list[str]]:
        """The group that has fewest people, and the order of blocks that has fewest in it."""
        settings, now = self.study.settings, time.time()
        staying = [s for s in peers if s.finished or now - s.last_seen < ABANDONED_AFTER_S]
        tallies = [
            Counter(
                key
                for s in some
                for key in (s.header["group"], (s.header["group"], *s.header["order"]))
            )
            for some in (staying, peers)
        ]
        groups: list[str | None] = [*settings.between] or [None]
        group = min(groups, key=lambda name: [tally[name] for tally in tallies])
        orders = block_orders(list(settings.within))
        return group, min(orders, key=lambda order: [tally[group, *order] for tally in tallies])

    def start(self, who: Arrival) -> dict[str, Any]:
        """After consent. Scripted sessions are numbered and balanced apart from people's."""
        with self._arrivals:
            if who.id not in self.by_id:
                peers = [s for s in self.by_id.values() if s.header["simulated"] == who.simulated]
                if len(peers) >= self.study.settings.max_participants:
                    raise Refusal(403, "The study is full.", "full")
                number = 1 + max((session.header["number"] for session in peers), default=0)
                group, order = self._conditions(peers)
                header = {MARK: FORMAT_VERSION, "study": self.digest, "participant": who.id}
                header |= {"number": number, "group": group, "order": order}
                header |= {"planned": self.study.trials, "time": (now := round(time.time(), 3))}
                header |= who.model_dump(exclude={"id", "secret"})
                header |= {"secret_sha256": _digest(who.secret)}
                file = self.folder / DATA / f"{'simulated-' * who.simulated}{number:05}.jsonl"
                if file.exists():
                    raise FileExistsError(f"{file} was put there while the server ran.")
                storage.create(file, header)
                self.by_id[who.id] = Session(file, header, False, now)
        session = self.own(who)
        with session.lock:
            return self._script(session).view()

    def _script(self, session: Session) -> Script:
        if session.script is None:
            storage.drop_torn_line(session.file)
            session.script = replayed(self.study, storage.read_session(session.file))
        return session.script

    def _store(self, session: Session, line: dict[str, Any]) -> None:
        now = round(time.time(), 3)
        try:
            storage.append(session.file, {"time": now} | line)
        except OSError:
            session.script = None  # it has moved past what the file holds
            raise
        session.last_seen = now

    def resume(self, who: Identity) -> dict[str, Any]:
        """A reload shows the dots again, so it is recorded."""
        session = self.own(who)
        with session.lock:
            script = self._script(session)
            if script.screen.name == "answer" and script.reloads < _MOST_RELOADS:
                self._store(session, {"reload": script.step})
                script.reloads += 1
            return script.view()

    def reply(self, answer: Answer) -> dict[str, Any]:
        """A reply to a screen that is past changes nothing, so the page may repeat one."""
        session, reply = self.own(answer), answer.reply
        with session.lock:
            script = self._script(session)
            screen = script.screen
            if reply.step < script.step:
                return script.view()
            if reply.step > script.step or not script.accepts(reply):
                raise Refusal(409, "That is no reply to the current screen.")
            delay = (screen.ms or 0) / 1000 * (screen.name == "wait")
            if 0 < (left := session.last_seen + delay - time.time()) <= delay:
                raise TooEarly(left)
            line = {"screen": screen.name, "reply": reply.model_dump(exclude_defaults=True)}
            row = script.advance(reply)
            self._store(session, line | ({"row": row} if row else {}))
            session.finished = script.done >= self.study.trials
            return script.view()


def replayed(study: Study, stored: SessionFile) -> Script:
    """The script at the screen where its participant is."""
    header = stored.header
    try:
        blocks = blocks_of(study, header["number"], header["group"], header["order"])
        script = Script(study, header["number"], blocks)
        for line in stored.lines:
            if "reply" not in line:
                script.reloads += 1
            elif (reply := Reply.model_validate(line["reply"])).step == script.step:
                script.advance(reply)
            else:
                raise KeyError("step")
    except (KeyError, IndexError, TypeError, ValidationError, StopIteration):
        raise InputError(f"{stored.path} does not fit the study. Restore it from a copy.") from None
    return script
