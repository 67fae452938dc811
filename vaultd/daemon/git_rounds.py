"""Commit, pull and push on this machine's timetable."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vaultd.daemon.chores import Chores
from vaultd.index.index import Index
from vaultd.index.progress import no_progress
from vaultd.layout.places import DEFAULT_SCOPE
from vaultd.layout.repository import git_folder
from vaultd.layout.state import State
from vaultd.memory.mind import Mind
from vaultd.sync.git.exchange import exchange
from vaultd.sync.git.outcome import last_trouble, note_trouble
from vaultd.sync.git.settings import git_settings

log = logging.getLogger("vaultd")


class GitRounds(Chores):
    """Stopping ends a git that is waiting for the network. One that is changing the work tree may finish."""

    def __init__(
        self, root: Path, clock: Callable[[], float] = time.time, *, is_current: Callable[[], bool] = lambda: True
    ) -> None:
        """`is_current` says whether the daemon follows the files. A vault that it cannot read is not passed on."""
        super().__init__(root, clock)
        self._is_current = is_current

    def look(self) -> None:
        with self._telling_status():
            every = git_settings(self.root).every
        if not every:
            note_trouble(self.state, None)
        elif self._is_current() and git_folder(self.root):
            self.start("exchange", self._exchange, every=every)

    def warn(self, name: str, error: Exception, *, trace: bool) -> None:
        log.warning("Not synced through git, to be tried again: %s", error, exc_info=trace)

    def _exchange(self) -> None:
        had_failed = last_trouble(self.state)
        with self._telling_status(), closing(Index(self.root, State(self.root), no_progress)) as index:
            done = exchange(Mind(index, DEFAULT_SCOPE), stop=self.stopping)
        if done.committed or done.pulled or done.pushed or had_failed:
            log.info("Synced through git: committed %d, pulled %d.", done.committed, done.pulled)

    @contextmanager
    def _telling_status(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.stopping.is_set():
                note_trouble(self.state, f"The last sync through git failed: {error}")
            raise
