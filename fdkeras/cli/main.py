"""Picks the command, parses its flags, and turns a user's mistake into one message."""

import errno
import importlib
import io
import os
import sys
from collections.abc import Sequence

from absl import flags

import fdkeras
from fdkeras.cli import console
from fdkeras.errors import FdkerasError, check_choice

COMMANDS = {
    "train": "Train a model on labelled recordings, and save the run.",
    "evaluate": "Score a run on labelled recordings that it has not learned from.",
    "predict": "Diagnose recordings: --data=SOURCE, or the files named after the flags.",
    "compare": "Train several models on one split, and rank them by accuracy, size and latency.",
    "inspect": "Describe one file and, given the speed and the bearing, its evidence of faults.",
    "export": "Write a run's model for use without fdkeras.",
    "models": "List the models with their sizes.",
}
_HELP_FLAGS = {"--help", "-help", "-h"}
_WRITE_ERRORS = (errno.EPIPE, errno.ENOSPC, errno.EFBIG, errno.EDQUOT, errno.EIO)


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 on success, 1 for bad input or a refused recording, and 2 for a mistake in the flags."""
    console.start_logging()
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # A label in a script that the terminal lacks must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            sys.stdout.flush()  # Here a failure can still be told of.
    except flags.Error as error:
        console.complain(f"{str(error).rstrip('.')}. See `fdkeras COMMAND --help`.")
        return 2
    except FdkerasError as error:
        console.complain(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        if error.errno not in _WRITE_ERRORS:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        if error.errno == errno.EPIPE:  # A reader such as `head` has had enough.
            return 141
        console.complain(f"Can't write the results ({error.strerror}). Free some space, and run this again.")
        return 1


def _dispatch(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print(f"fdkeras {fdkeras.__version__}")
        return 0
    name = next((argument for argument in arguments if not argument.startswith("-")), None)
    if name in (None, "help"):
        print("fdkeras diagnoses rotating-machine faults from vibration.\n\nUsage: fdkeras COMMAND [flags]\n")
        print("\n".join(f"  {command:<10}{summary}" for command, summary in COMMANDS.items()))
        print("\n`fdkeras COMMAND --help` lists its flags. --flagfile=FILE reads flags from a file.")
        return 0
    check_choice("command", name, COMMANDS)
    arguments.remove(name)
    command, values = importlib.import_module(f"fdkeras.cli.{name}"), flags.FlagValues()
    command.define(values)
    if _HELP_FLAGS & set(arguments):
        print(f"fdkeras {name}: {COMMANDS[name]}\n")
        for flag in (values[each] for each in values):
            print(flags.text_wrap(f"--{flag.name}: {flag.help}", 100, indent=" " * 6, firstline_indent="  "))
        return 0
    _, *files = values([name, *arguments])
    if files and name not in ("predict", "inspect"):
        raise flags.Error(f"`fdkeras {name}` takes flags only, as in --flag=value, but got {files[0]!r}")
    return command.run(values, files)
