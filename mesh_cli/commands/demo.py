"""demo."""

from typing import Annotated

from typer import Option


def demo(
    once: Annotated[bool, Option("--once", help="Exit after printing the trace.")] = False,
    free_ports: Annotated[bool, Option("--free-ports", help="Leave the default ports to others.")] = False,
) -> None:
    """Start three regions and an aggregator, load an example company and trace a column across them."""
    from mesh_cli.demo.run import run_demo
    from mesh_cli.failures import exit_on_error

    with exit_on_error():
        run_demo(once, free_ports)
