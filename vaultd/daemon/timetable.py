"""Run the librarian's nightly passes when their time has come. The last night done is kept in the state."""

import logging
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from datetime import time as time_of_day
from functools import partial
from pathlib import Path

from vaultd.daemon.chores import Chores
from vaultd.errors import VaultError
from vaultd.layout.machine import read_line, write_private
from vaultd.layout.settings import Settings
from vaultd.layout.view import list_scopes, scope_properties
from vaultd.librarian.settings import librarian_settings
from vaultd.notes.names import derived_id

log = logging.getLogger("vaultd")

_RETRY = 1800.0


class NightFailed(VaultError):
    remedy = "It is tried again in half an hour."


def due_night(now: datetime, at: time_of_day, done: str | None) -> str | None:
    """The latest night whose time has come by the wall clock, as `done` is to note it, unless it has been done."""
    night = datetime.combine(now.date() - timedelta(now.time() < at), at)
    due, limit = (each.isoformat(timespec="minutes") for each in (night, night + timedelta(3)))
    # One that lies well ahead was noted by a clock that was wrong.
    return None if done and due <= done < limit else due


class Nights(Chores):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._turn = threading.Lock()
        """Scopes take turns, since they may share one model."""

    def look(self) -> None:
        if settings := self.settings_if_tender():
            for scope in list_scopes(self.root, settings):
                self.start(f"The librarian's settings in {scope}", partial(self._look_at, settings, scope), every=0)

    def warn(self, name: str, error: Exception, *, trace: bool) -> None:
        log.warning("%s: %s", name or "The librarian", error, exc_info=trace)

    def _look_at(self, settings: Settings, scope: str) -> None:
        own = librarian_settings(scope_properties(self.root, settings, scope), settings.properties)
        night = due_night(datetime.now(), own.nightly_at, read_line(self._record(scope)))
        if night and not own.nightly:
            write_private(self._record(scope), night)  # so that a pass turned on at noon waits for its time
        elif night:
            self.start(f"The librarian in {scope}", partial(self._do, scope, night), every=_RETRY, retry=_RETRY)

    def _do(self, scope: str, night: str) -> float:
        with self._turn:
            # The run before this one may have ended just after the look.
            if read_line(self._record(scope)) != night and not self.stopping.is_set() and self._run_passes(scope):
                write_private(self._record(scope), night)
                log.info("The librarian in %s has done the night of %s.", scope, night.partition("T")[0])
        return 0

    def _record(self, scope: str) -> Path:
        return self.state / f"night-{derived_id(scope)}"

    def _run_passes(self, scope: str) -> bool:
        """In a process of their own, so that searches stay quick and a hang can be ended. False if it was ended."""
        words = (f"--vault={self.root}", f"--scope={scope}", "librarian", "nightly", "now")
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "vaultd", *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as child:
            while not self.stopping.is_set():
                with suppress(subprocess.TimeoutExpired):
                    last_line = child.communicate(timeout=0.2)[1].strip().rpartition("\n")[2]
                    said = last_line.removeprefix("vaultd: ").removesuffix(".")
                    if child.returncode:
                        raise NightFailed(said or f"It ended with status {child.returncode}")
                    return True
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(5)
            child.kill()  # its journal finishes whatever it was writing
            return False
