"""Settings as absl flags, and back."""

import dataclasses
import difflib
import importlib.util
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from absl import flags

from apex_tf.data.items import as_keywords, join_keywords
from apex_tf.errors import UserError
from apex_tf.settings import Settings, flag_text

# Given twice, such a flag adds to itself, so that nothing is dropped. Each has its way to join the parts.
_ADDING_UP: dict[str, Callable[[list[str]], str]] = {
    "avoid": lambda lists: join_keywords(all_of(lists)),
    **dict.fromkeys(("outputs", "sheets", "systems", "set", "attribute_columns"), ",".join),
}
_EVALUATE_EXTRA = ("conllu", "matplotlib", "nltk", "rapidfuzz", "sacrebleu", "scipy", "sklearn")


class Action(NamedTuple):
    """A command, or one of several under a command's name."""

    summary: str
    usage: str
    define: Callable[[flags.FlagValues], None]
    run: Callable[[flags.FlagValues], None]


def require_evaluate_extra() -> None:
    if missing := [name for name in _EVALUATE_EXTRA if not importlib.util.find_spec(name)]:
        raise UserError(f'This command needs {", ".join(missing)}: pip install ".[evaluate]" in the checkout.')


def define_settings(values: flags.FlagValues, settings: type[Settings]) -> None:
    """A flag for each field. The settings class converts and checks what the flag's text says."""
    for field in dataclasses.fields(settings):
        if field.type is bool:
            flags.DEFINE_boolean(field.name, bool(field.default), field.metadata["help"], values)
        elif field.name in _ADDING_UP:
            flags.DEFINE_multi_string(field.name, [], field.metadata["help"], values)
        else:
            default = None if field.default is None else flag_text(field.default)
            choices = field.metadata["choices"]
            flags.DEFINE_string(
                field.name, default, f"<{'|'.join(choices)}> " * bool(choices) + field.metadata["help"], values
            )


def define_model_dir(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model_dir", "", "The folder that `apex-tf train` made.", values)


def given(values: flags.FlagValues, settings: type[Settings]) -> dict[str, Any]:
    """The fields that the command line set."""
    present = {
        field.name: values[field.name].value for field in dataclasses.fields(settings) if values[field.name].present
    }
    return present | {name: join(present[name] or []) for name, join in _ADDING_UP.items() if name in present}


def all_of(lists: Sequence[str]) -> list[str]:
    return [keyword for text in lists for keyword in as_keywords(text)]


def parse(values: flags.FlagValues, command: str, arguments: Sequence[str]) -> None:
    try:
        _, *stray = values(["apex-tf", *arguments])
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, list(values), n=1)
        way_out = f"Did you mean --{close[0]}?" if close else f"See `apex-tf {command} --help`."
        raise UserError(f"`apex-tf {command}` has no flag --{error.flagname}. {way_out}") from None
    except (flags.Error, UnicodeError) as error:
        raise UserError(f"{str(error).removeprefix('ERROR:: ')}.") from None
    if stray:
        raise UserError(
            f"{stray[0]!r} belongs to no flag. Write --flag=value, with quotes around a value that has spaces."
        )


def describe(values: flags.FlagValues) -> str:
    lines = []
    for flag in (values[name] for name in values):
        default = "" if flag.default in (None, "", []) else f" [{flag_text(flag.default)}]"
        lines.append(textwrap.fill(f"  --{flag.name:19} {flag.help}{default}", 110, subsequent_indent=" " * 24))
    return "\n".join([*lines, f"  --{'flagfile':20}A file of more flags, one a line."])
