"""The `psp-dashboard` command."""

from pathlib import Path
from typing import Annotated

import typer

from psp_engine.errors import PspError

command = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@command.command()
def launch(
    file: Annotated[Path | None, typer.Argument(help="A gradebook to open.", metavar="[FILE]")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser tab.")] = True,
) -> None:
    """Open the PSP dashboard. It listens on this computer only."""
    from dashboard.server import serve
    from dashboard.visitors import DESKS

    if file:
        from psp_engine.readers import read_file

        try:
            DESKS.opening = read_file(file)
        except PspError as error:
            typer.echo(error, err=True)
            raise typer.Exit(1) from None
    serve(port, browser)


def main() -> None:
    command()
