"""The `apex-tf` command."""

import gc
import io
import os
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

from absl import flags

import apex_tf
from apex_tf.cli import evaluate, export, reproduce, rewrite, serve, study, train, write
from apex_tf.cli.parsing import Action, describe, parse
from apex_tf.errors import UserError
from apex_tf.progress import send_messages_to_stderr

_COMMANDS = {
    module.__name__.rpartition(".")[2]: module
    for module in (train, write, rewrite, evaluate, export, serve, reproduce, study)
}
_HELP = {"--help", "-h", "--helpfull"}


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale: a text must not fail on its way out.
    send_messages_to_stderr()
    gc.set_threshold(100_000)  # A file's rows, and TensorFlow's modules, are many small objects that stay.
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
            print(f"  {name:11}{module.__doc__}")
        print("\n`apex-tf COMMAND --help` lists a command's flags.")
    elif name not in _COMMANDS:
        raise UserError(f"There is no command {name!r}. apex-tf has: {', '.join(_COMMANDS)}.")
    elif actions := getattr(_COMMANDS[name], "ACTIONS", None):
        _choose(name, actions, rest)
    else:
        command = _COMMANDS[name]
        _run(name, Action(command.__doc__ or "", command.USAGE, command.define, command.run), rest)


def _choose(name: str, actions: Mapping[str, Action], arguments: Sequence[str]) -> None:
    """For a command that takes a second word."""
    chosen, *rest = arguments or ["--help"]
    if chosen in actions:
        _run(f"{name} {chosen}", actions[chosen], rest)
    elif chosen in _HELP:
        print(f"Usage: apex-tf {name} {'|'.join(actions)} [--flag=value ...]\n")
        for chosen, action in actions.items():
            print(f"  {chosen:13}{action.summary}")
        print(f"\n`apex-tf {name} {chosen} --help` lists that one's flags.")
    else:
        raise UserError(f"`apex-tf {name}` is followed by one of {', '.join(actions)}, not by {chosen!r}.")


def _run(name: str, action: Action, arguments: Sequence[str]) -> None:
    values = flags.FlagValues()
    action.define(values)
    if _HELP & set(arguments):
        print(f"Usage: apex-tf {name} {action.usage}\n\n{action.summary}\n\n{describe(values)}")
    else:
        parse(values, name, arguments)
        action.run(values)
