"""The reports of a task, as its sender reads them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .._protocol import exact_json
from .._protocol.sealed import CallKey
from .._protocol.signing import Frame
from .._protocol.times import parse_time
from ..errors import BeamError


@dataclass(frozen=True, slots=True)
class Progress:
    """One report of the agent that works on a task."""

    text: str
    """A piece of the answer, to append. It may be empty."""
    note: str | None
    """What the agent is doing now, for a person."""
    data: dict[str, Any] | None
    restarted: bool
    """Whether the task has started over, as after its worker died. If so, drop the text so far."""
    run: str
    """Names one start of the handler."""
    seq: int
    at: datetime


class ReportReader:
    """Reads one task's reports in turn. With a key, it takes only what the recipient has sealed."""

    def __init__(self, key: CallKey | None) -> None:
        self._key = key
        self._run: str | None = None
        self._replaced_runs: set[str] = set()
        self._index = 0

    def read(self, report: Frame) -> Progress:
        try:
            content = self._open(self._key, report) if self._key else report
        except ValueError as error:
            raise BeamError(
                "SEALING_FAILED",
                f"a report cannot be trusted, because {error}: wait for the result instead",
            ) from None
        restarted, self._run = self._run not in (None, report["run"]), report["run"]
        return Progress(
            text=content.get("text") or "",
            note=content.get("note"),
            data=content.get("data"),
            restarted=restarted,
            run=report["run"],
            seq=report["seq"],
            at=parse_time(report["at"]),
        )

    def _open(self, key: CallKey, report: Frame) -> Frame:
        run, seq = report.get("run"), report.get("seq")
        if not isinstance(run, str) or not isinstance(seq, int):
            raise ValueError("it has no run or no seq")
        if report.get("text") or report.get("note"):
            raise ValueError("it is not sealed")
        content: Frame = exact_json.plain(key.open_report(report.get("data"), run, seq))
        if run in self._replaced_runs:
            raise ValueError("another run has replaced its own")
        if self._run not in (None, run):
            self._replaced_runs.add(str(self._run))
            self._index = 0
        self._index += 1
        if content.get("index") != self._index:
            raise ValueError("reports were dropped, repeated or reordered on the way")
        kinds = {"text": str, "note": str, "data": dict}
        if not all(isinstance(content.get(name), kind | None) for name, kind in kinds.items()):
            raise ValueError("its text, note or data is of the wrong type")
        return content
