"""Find the plugins on this machine, and what this machine's settings say of each layer."""

import difflib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from os.path import expanduser
from pathlib import Path
from typing import Any

from vaultd.errors import BadSettings
from vaultd.exchange.layers.manifest import MANIFEST, Plugin, read_manifest, seconds, typed
from vaultd.layout.layer_pages import LayerPage
from vaultd.layout.machine import config_file, machine_settings
from vaultd.layout.template import shipped

ENTRY_POINTS = "vaultd.layers"


@dataclass
class Installed:
    layers: dict[str, tuple[LayerPage, Plugin]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Setup:
    """A layer's settings on this machine, for one vault."""

    settings: Mapping[str, Any]
    every: float
    timeout: float


def find_installed(root: Path) -> Installed:
    """The first to declare a key has it: vaultd's own plugins, then packages by name, then folders as listed."""
    found = Installed()
    readers = [partial(read_manifest, file.parent) for file in sorted(shipped("layers").glob(f"*/{MANIFEST}"))]
    readers += [partial(_read_package, point.value) for point in sorted(entry_points(group=ENTRY_POINTS), key=repr)]
    try:
        readers += [partial(_read_folder, folder, root) for folder in _listed_folders()]
    except BadSettings as error:
        found.problems.append(str(error))
    for read in readers:
        try:
            plugin = read()
        except BadSettings as error:
            found.problems.append(str(error))
            continue
        faults = list(plugin.refused)
        for layer in plugin.layers:
            _, first = found.layers.setdefault(layer.key, (layer, plugin))
            if first.folder != plugin.folder:
                faults.append(f"`{layer.key}` belongs to the plugin {first.name}")
        found.problems += [f"A layer of the plugin {plugin.name} is left out: {fault}." for fault in faults]
    return found


def read_setup(key: str, plugin: Plugin, root: Path) -> Setup:
    """From `[layers.KEY]`, and then from `[layers.KEY.vaults."PATH"]` for this vault."""
    empty: dict[str, Any] = {}
    values = machine_settings().values
    try:
        table = dict(typed(typed(values, "layers", empty), key, empty))
        vaults = typed(table, "vaults", empty)
        for path in vaults:
            if _beside_settings(path) == root:
                table |= typed(vaults, path, empty)
        known = [*plugin.settings, "every", "timeout", "vaults"]
        if unknown := table.keys() - known:
            name = min(unknown)
            near = difflib.get_close_matches(name, known, 1)
            raise BadSettings(f"`{name}` is no setting", f"Did you mean `{near[0]}`?" if near else "Remove it.")
        settings = {name: typed(table, name, default) for name, default in plugin.settings.items()}
        return Setup(settings, seconds(table, "every", plugin.every), seconds(table, "timeout", plugin.timeout))
    except BadSettings as error:
        raise BadSettings(f"[layers.{key}] in {config_file()}: {error.cause}", error.remedy) from None


def _listed_folders() -> Iterator[Path]:
    listed = machine_settings().values.get("plugins", [])
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise BadSettings(f"`plugins` in {config_file()} must be a list of folders, each in quotes")
    return map(_beside_settings, listed)


def _beside_settings(written: str) -> Path:
    return (config_file().parent / expanduser(written.replace("\0", ""))).resolve()


def _read_folder(folder: Path, root: Path) -> Plugin:
    if folder.is_relative_to(root):
        raise BadSettings(f"The plugin {folder} lies inside the vault, where nothing is ever run", "Move it out.")
    return read_manifest(folder)


def _read_package(name: str) -> Plugin:
    """Finding `a.b` the usual way would import `a`, and so run it."""
    top, *inner = name.split(".")
    spec = find_spec(top) if top.isidentifier() and (top not in sys.modules or sys.modules[top].__spec__) else None
    for part in inner:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec is None or not spec.submodule_search_locations:
        raise BadSettings(
            f"The entry point `{name}` in {ENTRY_POINTS} names no package", f"It must name one that holds {MANIFEST}."
        )
    return read_manifest(Path(next(iter(spec.submodule_search_locations))), name)
