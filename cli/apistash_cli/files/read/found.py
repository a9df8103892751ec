"""What a search of files found: the items' sources, and what was skipped or failed."""

from dataclasses import dataclass, field
from pathlib import Path

from apistash_cli.files.read.source import Source, reason_for


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    failed: list[dict[str, str]] = field(default_factory=list)
    # What the person should know besides, each as a sentence.
    notes: list[str] = field(default_factory=list)

    def skip(self, path: Path, reason: str) -> None:
        self.skipped.append({"path": str(path), "reason": reason})

    def fail(self, path: Path, error: Exception) -> None:
        self.failed.append({"path": str(path), "reason": reason_for(error, path)})
