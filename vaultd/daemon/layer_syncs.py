"""Run the layers' syncs on their timetable."""

import logging
from functools import partial

from vaultd.daemon.chores import Chores
from vaultd.errors import VaultError
from vaultd.exchange.layers.installed import find_installed, read_setup
from vaultd.exchange.layers.outcome import last_outcome
from vaultd.exchange.layers.runner import run_sync
from vaultd.layout.layer_pages import enabled_layers

log = logging.getLogger("vaultd")

_RECONSIDER = 60.0
"""The longest that a change of the installed plugins or of their timetable goes unnoticed."""


class SyncFailed(VaultError):
    """Its cause is the sync's own message, which has the remedy in it."""


class LayerSyncs(Chores):
    def look(self) -> None:
        for layer in enabled_layers(self.root) if self.settings_if_tender() else ():
            self.start(layer.key, partial(self._sync_if_due, layer.key), every=_RECONSIDER)

    def warn(self, name: str, error: Exception, *, trace: bool) -> None:
        log.warning("%s not synced: %s", f"The layer {name} was" if name else "The layers were", error, exc_info=trace)

    def _sync_if_due(self, key: str) -> float | None:
        """The last outcome is kept in the state, so a restart brings no sync forward, and neither does a failure."""
        _, plugin = find_installed(self.root).layers.get(key, (None, None))
        if plugin is None or plugin.sync is None:
            return None
        every, last = read_setup(key, plugin, self.root).every, last_outcome(self.state, key)
        if last is None or not 0 <= self.clock() - last.time < every:
            last = run_sync(self.root, key, plugin, self.stopping)
            if last.added or last.updated or last.removed or last.archived:
                log.info("Synced the layer %s: %s", key, last)
        if last.error:
            raise SyncFailed(last.error.removesuffix("."))
        return last.time + every - self.clock()
