"""Reads a `fairseq-train` command line, and fits a recipe's flags to the user's."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from fairseq_ext.errors import InputError
from fairseq_ext.training.execution.processes import Processes

_ALIASES = {"-a": "--arch", "--max-sentences": "--batch-size", "--learning-rate": "--lr"}
#: Flags that choose a class, and with it the other flags that fairseq accepts.
_COMPONENTS = ("--arch", "--criterion", "--optimizer", "--lr-scheduler", "--task")


class Flags:
    """Words grouped by flag. As for fairseq, the last of a repeated flag counts."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        #: Each flag with the words that follow it, as typed.
        self.groups: list[list[str]] = []
        for word in self.words:
            if re.match("--?[a-z]", word) or not self.groups:
                self.groups.append([])
            self.groups[-1].append(word)
        #: Each flag's name and values.
        self.options = [_parse(group) for group in self.groups if group[0].startswith("-")]

    def __contains__(self, name: str) -> bool:
        return name in dict(self.options)

    def get[Value](self, name: str, kind: Callable[[str], Value], default: Value) -> Value:
        if name not in self:
            return default
        value = " ".join(dict(self.options)[name])
        try:
            return kind(value)
        except ValueError:
            raise InputError(f"{name} can't be {value!r}") from None

    def split(self, is_wanted: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """Return the words of the flags whose names are wanted, and the other words."""
        wanted: list[str] = []
        others: list[str] = []
        for group in self.groups:
            (wanted if is_wanted(_parse(group)[0]) else others).extend(group)
        return wanted, others

    def repeated(self) -> list[str]:
        """Return the flags that are given again with another value."""
        last = dict(self.options)
        return list(dict.fromkeys(name for name, values in self.options if values != last[name]))


def as_flags(settings: Mapping[str, object], user: Flags) -> list[str]:
    """Write the settings as flags, leaving out those that are False and those the user gives."""
    flags = {"--" + name.replace("_", "-"): value for name, value in settings.items()}
    ours = {flag: v for flag, v in flags.items() if v is not False and flag not in user}
    return [flag if value is True else f"{flag}={value}" for flag, value in ours.items()]


def runnable(command: Sequence[str], user: Flags, processes: Processes) -> list[str]:
    """Leave out the recipe's flags for a scheduler, say, that the user has replaced by another."""
    if command[0] != "fairseq-train" or not any(name in user for name in _COMPONENTS):
        return list(command)
    processes.import_fairseq()
    unknown = processes.result_of(partial(_unknown_to_fairseq, command))
    return Flags(command).split(lambda name: name not in unknown or name in user)[0]


def _unknown_to_fairseq(command: Sequence[str]) -> set[str]:
    """Return the flags that the command's architecture, criterion and so on don't have."""
    from fairseq import options

    import fairseq_ext

    fairseq_ext.register()
    try:
        _, unknown = options.parse_args_and_arch(
            options.get_training_parser(), list(command[1:]), parse_known=True
        )
    except SystemExit:  # It has printed why.
        raise InputError("fairseq-train refuses these flags") from None
    return {name for name, _ in Flags(unknown).options}


def _parse(group: Sequence[str]) -> tuple[str, list[str]]:
    name, *values = group[0].split("=", 1)
    return _ALIASES.get(name, name), [*values, *group[1:]]
