"""Give files that were written by hand their `id` and `created`."""

from vaultd.memory.batch import Batch
from vaultd.memory.stamps import missing_stamps
from vaultd.sync.quiet import Quiet
from vaultd.sync.settled import IN_MEMORY

_UNSTAMPED = f"""{IN_MEMORY} AND +scope = ? AND +role IS NULL AND NOT archived AND (
    NOT EXISTS (SELECT 1 FROM labels WHERE labels.key = files.key AND +kind = '.id')
    OR filed = 0 AND layer IN ('events', 'facts', 'goals', 'diary'))"""


def stamp_new_files(batch: Batch, quiet: Quiet) -> None:
    for record in batch.select(_UNSTAMPED, (batch.scope,), lambda _: False):
        if record.text.strip() and record.sound and batch.stands(record) and quiet.allows(batch, record):
            with batch.leaving_out_unwritable():
                if batch.edit(record, missing_stamps(batch, record)) != record:
                    batch.log("stamp", record)
