"""Let commands share a group of options, which Typer cannot do by itself."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show each dataclass parameter to Typer as its fields, and hand it to the command whole."""
    groups: dict[str, type] = {}
    flat: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if isinstance(kind := parameter.annotation, type) and is_dataclass(kind):
            groups[name] = kind
            flat.extend(signature(kind).parameters.values())
        else:
            flat.append(parameter)
    shown = signature(command).replace(
        parameters=[each.replace(kind=Parameter.KEYWORD_ONLY) for each in flat]
    )

    @wraps(command)
    def gather(*arguments: Any, **options: Any) -> None:
        for name, kind in groups.items():
            given = signature(kind).parameters.keys() & options.keys()
            options[name] = kind(**{option: options.pop(option) for option in given})
        command(*arguments, **options)

    gather.__annotations__ = {name: parameter.annotation for name, parameter in shown.parameters.items()}
    vars(gather)["__signature__"] = shown
    return gather
