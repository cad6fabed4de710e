"""`ragctl serve`."""

import signal
import threading

from ragctl.cli import options
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.cli.terminal import tell
from ragctl.config import load_settings
from ragctl.contract.results import ServeResult


def serve(
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    index: options.Index = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Keep the models loaded. While it runs, query and ask use it by themselves."""
    from ragctl.server.local import serving

    settings = load_settings(index=index, threads=threads, provider=provider, offline=offline)
    session = Session(settings, as_json=as_json, quiet=quiet)
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    with serving(session.service) as address:
        session.follow(session.service.warm_up())
        if not quiet:
            tell(f"Serving on {address}. Ctrl-C stops it.")
        while not stopped.wait(0.2):  # on Windows a wait with no timeout does not see Ctrl-C
            pass
    return session.finish(ServeResult(address), lambda _: None)
