"""The `apex-tf` command."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from absl import flags

import apex_tf
from apex_tf.cli import evaluate, export, serve, train, write
from apex_tf.cli.parsing import describe, parse
from apex_tf.errors import UserError

_COMMANDS = {"train": train, "write": write, "evaluate": evaluate, "export": export, "serve": serve}


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale: a text must not fail on its way out.
    _send_messages_to_stderr()
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit status."""
    try:
        _dispatch(arguments)
    except UserError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:  # As in `apex-tf write ... | head -1`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _dispatch(arguments: Sequence[str]) -> None:
    name, *rest = arguments or ["--help"]
    if name == "--version":
        print(apex_tf.__version__)
    elif name in ("--help", "-h", "help"):
        print("Usage: apex-tf COMMAND [--flag=value ...]\n")
        for name, module in _COMMANDS.items():
            print(f"  {name:10}{module.__doc__}")
        print("\n`apex-tf COMMAND --help` lists a command's flags.")
    elif name not in _COMMANDS:
        raise UserError(f"There is no command {name!r}. apex-tf has: {', '.join(_COMMANDS)}.")
    else:
        command, values = _COMMANDS[name], flags.FlagValues()
        command.define(values)
        if {"--help", "-h", "--helpfull"} & set(rest):
            print(f"Usage: apex-tf {name} {command.USAGE}\n\n{command.__doc__}\n\n{describe(values)}")
        else:
            parse(values, name, rest)
            command.run(values)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)  # Looked up each time: a progress bar puts its own in place.


def _send_messages_to_stderr() -> None:
    """Ours only. What the libraries log while they work is no news to a user."""
    ours = logging.getLogger("apex_tf")
    ours.setLevel(logging.INFO)
    ours.addHandler(_Stderr())
    ours.propagate = False
    for library in ("tensorflow", "absl"):
        logging.getLogger(library).addFilter(lambda record: record.levelno >= logging.ERROR)
