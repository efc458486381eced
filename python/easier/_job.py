"""Ends the job when one of its ranks fails, since the others may be waiting for that one."""
import atexit
import signal
import sys
import traceback
from types import TracebackType

from ._core import runtimes

_report_alone = sys.excepthook


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if not runtimes._has_peers():
        _report_alone(kind, error, trace)
        return
    try:
        sys.stdout.flush()
    finally:
        text = "".join(traceback.format_exception(kind, error, trace)).rstrip()
        status = 128 + signal.SIGINT if issubclass(kind, KeyboardInterrupt) else 1
        runtimes._fail(text.encode(errors="backslashreplace"), status)


sys.excepthook = _report
atexit.register(runtimes._end)
