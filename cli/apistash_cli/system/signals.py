"""Lets a command clean up when it is told to stop, as it does on Ctrl+C."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Stop(BaseException):
    pass


def _raise(number: int, _frame: object) -> None:
    raise _Stop(number)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Runs every `finally` on SIGTERM or SIGHUP, and then ends the process by that signal.

    A signal that is ignored, as `nohup` ignores SIGHUP, stays ignored.
    """
    handled = [each for each in _SIGNALS if signal.getsignal(each) == signal.SIG_DFL]
    for each in handled:
        signal.signal(each, _raise)
    try:
        yield
    except _Stop as stop:
        signal.signal(stop.args[0], signal.SIG_DFL)
        signal.raise_signal(stop.args[0])
    finally:
        for each in handled:
            signal.signal(each, signal.SIG_DFL)
