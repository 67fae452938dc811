"""A wipe ends the ledger's past, even if another device brings a file of it back."""

from tests.devices.replicas import Pair


def test_lines_from_before_a_wipe_are_shown_only_for_memories_that_outlived_it(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text('model = "none"\n')
    with Pair(tmp_path, monkeypatch) as pair:
        pair.desk.init()
        pair.settle()
        pair.laptop.vault.save("Known to both")
        pair.settle()
        unsent = pair.laptop.vault.save("Not sent yet")
        pair.desk.vault.scopes.wipe("default")
        later = pair.laptop.vault.save("After the wipe")
        pair.settle()
        for device in (pair.desk, pair.laptop):
            lines = [(entry.verb, entry.ids) for entry in device.vault.ledger()]
            assert lines == [("save", (later.id,)), ("wipe", ()), ("save", (unsent.id,))]
