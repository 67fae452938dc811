"""Find what differs between the files and the catalog."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vaultd.errors import ReadFailed
from vaultd.index.catalog import Catalog
from vaultd.index.entry import version_key
from vaultd.index.scanner import UNSETTLED, read_or_cause, scan
from vaultd.index.store import Store
from vaultd.layout.places import under_memory
from vaultd.layout.rules import Rules


@dataclass
class Plan:
    """What differs between the files and the catalog."""

    changed: dict[str, str] = field(default_factory=dict)
    """Paths with new content, and their signatures."""
    touched: dict[str, str] = field(default_factory=dict)
    """Paths with the same content and a new signature."""
    removed: list[str] = field(default_factory=list)
    strays: list[str] | None = None
    """The memory's conflict copies and spare files, if they are not the ones that the catalog lists."""

    def __bool__(self) -> bool:
        return bool(self.changed or self.touched or self.removed or self.strays is not None)


def plan_update(root: Path, rules: Rules, store: Store, paths: Iterable[str] | None, *, thorough: bool = False) -> Plan:
    """`thorough` reads every file instead of trusting sizes and times."""
    paths = None if paths is None else list(paths)
    known = store.catalog.known(paths)
    seen = scan(root, rules, paths)
    found, listed = seen.signatures, listed_strays(store.catalog)
    strays = {path for path in (*seen.conflicts, *seen.spares) if under_memory(path)}
    strays |= set() if paths is None else set(listed).difference(paths)
    plan = Plan(removed=sorted(known.keys() - found.keys()), strays=None if strays == set(listed) else sorted(strays))
    for path, signature in found.items():
        key, before = known.get(path, (0, ""))
        if signature == before and signature != UNSETTLED and not thorough:
            continue
        data = read_or_cause(root, path) if key else b""
        if data is None:
            plan.removed.append(path)
        elif not key or version_key(path, data, rules) != key:
            plan.changed[path] = signature
        elif signature != before and not isinstance(data, ReadFailed):
            plan.touched[path] = signature
    return plan


def listed_strays(catalog: Catalog) -> list[str]:
    """They are not indexed, but listing them changes the catalog, and that is what wakes the tender."""
    try:
        return [path for path in json.loads(catalog.meta("strays") or "[]") if isinstance(path, str)]
    except (ValueError, TypeError):
        return []
