"""What standard error shows while a job runs."""

import logging

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


def quieten_libraries() -> None:
    """What they log while they work is no news to a user."""
    for library in ("tensorflow", "absl", "tensorboard", "matplotlib.font_manager"):
        logging.getLogger(library).addFilter(lambda record: record.levelno >= logging.ERROR)


def progress_bar() -> Progress:
    """Drawn only on a terminal."""
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        disable=not console.is_terminal,
        redirect_stdout=False,
        refresh_per_second=2,
        transient=True,
    )
