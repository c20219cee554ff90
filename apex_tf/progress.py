"""What standard error shows while a job runs."""

import logging
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)  # Looked up each time: a progress bar puts its own in place.


def send_messages_to_stderr(level: int = logging.INFO) -> None:
    """Ours only. What the libraries log while they work is no news to a user."""
    ours = logging.getLogger("apex_tf")
    ours.setLevel(level)
    ours.addHandler(_Stderr())
    ours.propagate = False
    for library in ("tensorflow", "absl", "tensorboard", "matplotlib.font_manager"):
        logging.getLogger(library).addFilter(lambda record: record.levelno >= logging.ERROR)


def progress_bar(hidden: bool = False) -> "Progress":
    """Drawn only on a terminal, and not by a process that was told to report nothing but errors."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    hidden = hidden or logging.getLogger("apex_tf").level >= logging.ERROR
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        disable=hidden or not console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=2,
        transient=True,
    )
