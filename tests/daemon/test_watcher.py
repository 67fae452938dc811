"""The watcher tells a save that is under way from one that is done."""

import pytest

from tests.support import eventually
from vaultd.daemon.watcher import Watcher


@pytest.fixture
def watcher(folder):
    folder.write("a.md", "walnuts")
    watcher = Watcher(folder.path)
    assert watcher.supervise()
    watcher.take()
    yield watcher
    watcher.stop()


def test_a_note_that_an_editor_has_emptied_is_mid_save_until_its_text_is_there(folder, watcher):
    with (folder.path / "a.md").open("w") as file:
        eventually(watcher.stirred.is_set)
        assert watcher.mid_save
        file.write("almonds")
    assert not watcher.mid_save
    assert watcher.take().paths == {"a.md"}


def test_a_note_that_an_editor_has_deleted_is_mid_save(folder, watcher):
    (folder.path / "a.md").unlink()
    eventually(watcher.stirred.is_set)
    assert watcher.mid_save


def test_a_renamed_note_is_not_waited_for(folder, watcher):
    (folder.path / "a.md").rename(folder.path / "b.md")
    eventually(watcher.stirred.is_set)
    assert not watcher.mid_save
