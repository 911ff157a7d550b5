"""Everything the command prints. Results go to standard output; progress and errors to standard error."""

import io
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TextIO

from leiju.notes import InputError, Language, Note, shorten

Summary = Mapping[str, Any]

_MOST_LINES = 50
_PATIENCE = 2.0  # Seconds before a log, as opposed to a screen, is told of progress.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Terminal:
    """The command's voice. As a context manager it turns any failure into a message and an `exit_code`."""

    def __init__(self, lang: Language | None) -> None:
        locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
        self.lang: Language | None = lang or ("zh" if locale.startswith("zh") else None)
        self.exit_code = 0
        self._start, self._logged = time.monotonic(), ""
        self._stack = ExitStack()
        self._status: Any = None
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console

            self._status = self._stack.enter_context(Console(stderr=True).status(""))
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        self._stack.close()
        if error is None or os.environ.get("LEIJU_DEBUG"):
            return False
        self.exit_code = 1
        if isinstance(error, InputError):
            self.fail(error.note)
        elif isinstance(error, KeyboardInterrupt):
            self.exit_code = 130
        elif isinstance(error, BrokenPipeError):  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self.exit_code = 0
        elif isinstance(error, MemoryError):
            self.fail(Note("Out of memory. Use fewer rows or columns.", "内存不足，请减少行数或列数。"))
        else:
            cause = f"{type(error).__name__}: {error}"
            self.fail(
                Note(
                    f"Internal error ({cause}). Set LEIJU_DEBUG=1 for the details.",
                    f"内部错误（{cause}）。设置 LEIJU_DEBUG=1 可查看详情。",
                )
            )
        return True

    def say(self, note: Note, stream: TextIO | None = None) -> None:
        _print(note.say(self.lang or "en"), stream)

    def fail(self, note: Note) -> None:
        self.say(Note(f"leiju: {note.en}", f"leiju：{note.zh}"), sys.stderr)

    def progress(self, note: Note) -> None:
        text = note.say(self.lang or "en")
        stage = re.split(" ?[(（]", text)[0]
        if self._status:
            self._status.update(text)
        elif time.monotonic() - self._start > _PATIENCE and stage != self._logged:
            self._logged = stage
            _print(f"{stage}...", sys.stderr)

    def watch_compiler(self) -> None:
        """Say so, once, if any kernel turns out not to be in the cache."""
        from numba.core import event

        pending = [Note("Compiling for this machine. This happens only once.", "正在为本机编译，只需进行一次。")]
        say = self.say

        class Listener(event.Listener):
            def on_start(self, event: Any) -> None:
                if pending:
                    say(pending.pop(), sys.stderr)

            def on_end(self, event: Any) -> None:
                pass

        self._stack.enter_context(event.install_listener("numba:compile", Listener()))

    def finish(
        self, result: Any, folder: Path, format: str, decisions: Callable[[Summary], None] | None = None
    ) -> None:
        """Save a job's result. Print its `decisions`, then its findings, which thus stay on the screen.

        The findings are the summary's `headline` sentences, with its `clusters`, if any, in place of the second.
        """
        from leiju.files.output import left_behind

        self.progress(Note("Writing the files", "写入文件"))
        paths, summary = result.save(folder, format), result.summary
        self._stack.close()
        self.lang = summary["lang"]
        (decisions or self.show_reading)(summary)
        _print(f"\n{summary['headline'][0]}")
        clusters = summary.get("clusters", [])
        width = max((len(f"{cluster['size']:,}") for cluster in clusters), default=0)
        for cluster in clusters[:_MOST_LINES]:
            _print(f"{cluster['cluster']:>3}  {cluster['size']:>{width},}  {cluster['share']:>4.0%}  {cluster['name']}")
        if (more := len(clusters) - _MOST_LINES) > 0:
            self.say(Note(f"     and {more:,} more", f"     另有 {more:,} 组"))
        for sentence in summary["headline"][2 if clusters else 1 :]:
            _print(sentence)
        files = ", ".join(map(str, paths))
        self.say(Note(f"\nWrote {files}", f"\n已写入 {files}"))
        if old := ", ".join(map(str, left_behind(paths))):
            self.say(Note(f"Not from this run, and left as it was: {old}", f"以下文件并非本次生成，未作改动：{old}"))

    def show_reading(self, summary: Summary) -> None:
        for line in summary.get("reading", []):
            _print(f"  {line}")

    def show_preparation(self, summary: Summary) -> None:
        """Print how the table was read, and what was done to its columns."""
        rows, used, columns = summary["rows"], len(summary["columns_used"]), summary["columns"]
        self.say(
            Note(
                f"Read {rows:,} rows, and clustered on {used} of {len(columns)} columns.",
                f"读取了 {rows:,} 行，使用 {len(columns)} 列中的 {used} 列进行聚类。",
            )
        )
        self.show_columns(summary)

    def show_columns(self, summary: Summary) -> None:
        """Print how the table was read, and each remark about its columns once."""
        self.show_reading(summary)
        names = defaultdict(list)
        for column in summary["columns"]:
            for note in column["notes"]:
                gaps = f" ({column['gaps']:,})" if "--gaps" in note else ""
                names[note].append(shorten(column["name"]) + gaps)
            if column.get("used") and not 0.75 < column["weight"] < 1.33:
                weighted = Note("Weighted as shown (--weights).", "按所示权重计入（--weights）。").say(summary["lang"])
                names[weighted].append(f"{shorten(column['name'])} ×{column['weight']:.2g}")
        for note, group in names.items():
            more = f" +{len(group) - 8}" if len(group) > 8 else ""
            _print(f"  {', '.join(group[:8])}{more}: {note}")


def _print(text: str, stream: TextIO | None = None) -> None:
    """Print without the control characters by which a cell or a file name could drive the terminal."""
    print(_CONTROL.sub("\ufffd", text), file=stream or sys.stdout, flush=True)
