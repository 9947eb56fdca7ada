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
from whodecides.experiment.screens import Reply, Screen, keyed, way_out
from whodecides.experiment.script import Script
from whodecides.experiment.study import DATA, Study, block_orders, load_study
from whodecides.tables.sessions import FORMAT_VERSION, MARK, SessionFile

ABANDONED_AFTER_S = 3600
"""Someone who has been silent this long no longer holds a place in their condition."""
MOST_SESSIONS = 45_000
"""With those that take no place. The reader stops at 50,000 files."""
_MOST_RELOADS = 100
_MADE_UP = "anon-"
"""How the page begins the id of someone whose link had none."""
_KEPT_ON_WITHDRAWAL = {MARK, "study", "participant", "number", "group", "order", "planned", "time"}
_KEPT_ON_WITHDRAWAL |= {"simulated", "prolific", "secret_sha256"}
Label = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$")]


class Refusal(Exception):
    """`reason` is the name of one of the study's texts, where the page has one to show."""

    def __init__(
        self, status: int, message: str, reason: str = "problem", screen: Screen | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.reason, self.screen = status, reason, screen


class TooEarly(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Identity(BaseModel):
    """The browser makes up the secret, so that it can repeat a first request that got no answer."""

    model_config = ConfigDict(extra="forbid", strict=True)
    id: Label
    secret: Annotated[str, Field(min_length=16, max_length=128, pattern=r"^[\w-]+$")]


class Arrival(Identity):
    """Someone who has opened the study's link."""

    simulated: bool = False
    rehearsal: str | None = None
    """What the link has after `?simulated=`."""
    prolific: bool = False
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
    out: bool = False
    """Whether they failed the check or withdrew, and so take no place."""
    script: Script | None = None
    """Rebuilt from the file when it is needed."""
    lock: threading.Lock = field(default_factory=threading.Lock)


class Sessions:
    """Safe to call from many threads. Nothing is answered before it is on the disk."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.by_id, self._arrivals = folder, dict[str, Session](), threading.Lock()
        self.study, self.digest = load_study(folder)
        self.key = storage.rehearsal_key(folder)
        for stored in storage.stored_sessions(folder):
            header = stored.header
            if header.get("study") != self.digest:
                raise InputError(
                    f"{stored.path} was collected under other settings than {folder} has now. "
                    "Build the study as it was, or move that file away."
                )
            seen = (stored.lines or [header])[-1].get("time", 0)
            at_quiz = bool(stored.lines) and stored.lines[-1].get("screen") == "quiz"
            failed = at_quiz and replayed(self.study, stored).screen.name == "failed"
            self.by_id[header["participant"]] = Session(
                stored.path, header, stored.finished, seen, failed or stored.withdrawn
            )

    def own(self, who: Identity) -> Session:
        if not (session := self.by_id.get(who.id)):
            raise Refusal(404, "This id has no session.", "unknown")
        if not hmac.compare_digest(session.header["secret_sha256"], _digest(who.secret)):
            raise Refusal(403, "This id has a session in another browser.", "elsewhere")
        return session

    def _conditions(self, peers: list[Session]) -> tuple[str | None, list[str]]:
        """The group that has fewest people, and the order of blocks that has fewest in it."""
        settings, now = self.study.settings, time.time()
        peers = [s for s in peers if not s.out]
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

    def _admit(self, who: Arrival) -> list[Session]:
        """Refuse whoever may not begin. Gives their peers: people, or simulated sessions."""
        settings = self.study.settings
        researcher = hmac.compare_digest(_digest(who.rehearsal or ""), _digest(self.key))
        without_id = who.rehearsal is not None or who.id.startswith(_MADE_UP)
        if settings.needs_id and without_id and not researcher:
            raise Refusal(403, "This study needs an id, or the key to rehearse.", "bad_link")
        everybody = list(self.by_id.values())
        peers = [s for s in everybody if s.header["simulated"] == who.simulated]
        places = sum(not session.out for session in peers)
        if places >= settings.max_participants or len(everybody) >= MOST_SESSIONS:
            raise Refusal(
                403, "The study is full.", "full", way_out(settings, "full", who.prolific)
            )
        return peers

    def start(self, who: Arrival) -> dict[str, Any]:
        """After consent. Scripted sessions are numbered and balanced apart from people's."""
        with self._arrivals:
            if who.id not in self.by_id:
                peers = self._admit(who)
                number = 1 + max((session.header["number"] for session in peers), default=0)
                group, order = self._conditions(peers)
                header = {MARK: FORMAT_VERSION, "study": self.digest, "participant": who.id}
                header |= {"number": number, "group": group, "order": order}
                header |= {"planned": self.study.trials, "time": (now := round(time.time(), 3))}
                header |= {"questionnaires": len(self.study.occasions_of(group))}
                header |= {"checked": self.study.checks_attention}
                header |= {"answer_kind": "estimates" if self.study.takes_numbers else "choices"}
                header |= who.model_dump(exclude={"id", "secret", "rehearsal"})
                header |= {"secret_sha256": _digest(who.secret)}
                file = self.folder / DATA / f"{'simulated-' * who.simulated}{number:05}.jsonl"
                if file.exists():
                    raise FileExistsError(f"{file} was put there while the server ran.")
                storage.create(file, header)
                self.by_id[who.id] = Session(file, header, False, now)
        return self.resume(who)

    def decline(self, who: Arrival) -> dict[str, Any]:
        """Someone who agreed in another tab is told so, and chooses what becomes of that."""
        settings, texts = self.study.settings, self.study.settings.texts
        if who.id not in self.by_id:
            return way_out(settings, "declined", who.prolific).view()
        if (session := self.own(who)).header.get("withdrawn"):
            return self._withdrawn(session)
        buttons = keyed([texts.carry_on, texts.withdraw], keys="")
        return Screen("already", [texts.already], buttons=buttons).view()

    def withdraw(self, who: Identity) -> dict[str, Any]:
        """Delete someone's answers. Their id stays, so that they cannot begin again."""
        session = self.own(who)
        with session.lock:
            header = {key: x for key, x in session.header.items() if key in _KEPT_ON_WITHDRAWAL}
            header |= {MARK: FORMAT_VERSION, "withdrawn": True}
            storage.create(session.file, header)
            session.header, session.script, session.out = header, None, True
            return self._withdrawn(session)

    def _withdrawn(self, session: Session) -> dict[str, Any]:
        return way_out(
            self.study.settings, "withdrawn", bool(session.header.get("prolific"))
        ).view()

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

    def _shown_again(self, session: Session, script: Script) -> dict[str, Any]:
        """That restarts a question's clock and replays any dots, so it is recorded."""
        name = script.screen.name
        if script.screen.trial and script.screen.buttons and script.reloads[name] < _MOST_RELOADS:
            self._store(session, {"reload": script.step})
            script.reloads[name] += 1
        return script.view()

    def resume(self, who: Arrival) -> dict[str, Any]:
        """Where someone is. A newcomer who could not begin learns that before consent."""
        if who.id not in self.by_id:
            self._admit(who)
        session = self.own(who)
        with session.lock:
            if session.header.get("withdrawn"):
                return self._withdrawn(session)
            return self._shown_again(session, self._script(session))

    def reply(self, answer: Answer) -> dict[str, Any]:
        """A reply to a screen that is past is not stored, so the page may repeat one."""
        session, reply = self.own(answer), answer.reply
        with session.lock:
            if session.header.get("withdrawn"):
                return self._withdrawn(session)
            script = self._script(session)
            screen = script.screen
            if reply == script.last_reply:
                return script.view()
            if reply.step < script.step:  # from a tab that was left behind
                return self._shown_again(session, script)
            if reply.step > script.step or not screen.accepts(reply):
                raise Refusal(409, "That is no reply to the current screen.")
            delay = (screen.ms or 0) / 1000 * (screen.name == "wait")
            if 0 < (left := session.last_seen + delay - time.time()) <= delay:
                raise TooEarly(left)
            line = {"screen": screen.name, "reply": reply.model_dump(exclude_defaults=True)}
            self._store(session, line | script.advance(reply))
            session.finished = script.finished
            session.out = script.screen.name == "failed"
            return script.view()


def replayed(study: Study, stored: SessionFile) -> Script:
    """The script at the screen where its participant is."""
    try:
        script = Script(study, stored.header)
        for line in stored.lines:
            if "reply" not in line:
                script.reloads[script.screen.name] += 1
            elif (reply := Reply.model_validate(line["reply"])).step == script.step:
                script.advance(reply)
            else:
                raise KeyError("step")
    except (KeyError, IndexError, TypeError, ValidationError, StopIteration):
        raise InputError(f"{stored.path} does not fit the study. Restore it from a copy.") from None
    return script
