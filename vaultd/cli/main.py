"""The `vaultd` process, and the one place where a failure becomes a line and a status."""

import gc
import io
import os
import sys

from vaultd.cli.shortcut import read_plain_search
from vaultd.cli.terminal import tell
from vaultd.errors import VaultError


def main() -> None:
    # The products here are small. Threads of the linear algebra library only spin and cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Most of a command's objects are its modules, which the collector would walk again and again.
    gc.set_threshold(50_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        plain = read_plain_search(arguments)
        if plain and (status := plain.through_daemon()) is not None:
            return status
        from vaultd.cli.root import dispatch

        return dispatch(arguments, alone=bool(plain))
    except KeyboardInterrupt:
        tell("Stopped.")
        return 130
    except VaultError as error:
        message = str(error)
    except UnicodeEncodeError as error:
        message = f"A name cannot be written in this system's encoding, {error.encoding}. Set PYTHONUTF8=1."
    except OSError as error:
        message = (
            f"{error.strerror or error}: {error.filename or 'a file'}. Check the path, its permissions and the disk."
        )
    tell(f"vaultd: {message}")
    return 2
