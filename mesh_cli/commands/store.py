"""store rebuild and store check. They open a data folder themselves, so its server must be stopped."""

import typer

from mesh_cli.commands.servers import DataDir, Store
from mesh_cli.options import Config, Format, OutputFormat

app = typer.Typer(no_args_is_help=True, help="Rebuild or check the graph store of a stopped server.")

_LISTED = 20


@app.command()
def rebuild(data_dir: DataDir = None, store: Store = None, config: Config = None) -> None:
    """Fill the store again from the journal. This is also how to move to another store."""
    from mesh_cli.failures import exit_on_error
    from mesh_cli.output.terminal import Terminal
    from mesh_cli.stores import maintenance

    with exit_on_error():
        name, facts = maintenance.rebuild_store(config, data_dir, store)
    Terminal().line(f"Rebuilt the {name} store from {facts:,} facts.")


@app.command()
def check(
    data_dir: DataDir = None, store: Store = None, config: Config = None, output: OutputFormat = Format.TEXT
) -> None:
    """Read every edge back in both directions and compare with the journal. Exit 1 if they differ."""
    from mesh_cli.failures import EXIT_REJECTED, exit_on_error
    from mesh_cli.output.json_output import write_json
    from mesh_cli.output.terminal import Terminal
    from mesh_cli.stores import maintenance

    with exit_on_error(output):
        comparison = maintenance.check_store(config, data_dir, store)
    differences = comparison.differences if comparison else []
    agrees = comparison is not None and not differences
    terminal = Terminal()
    if output == Format.JSON:
        edges = comparison.edges if comparison else None
        write_json(
            {"agrees": agrees, "edges": edges, "differences": [each._asdict() for each in differences]}
        )
    elif comparison is None:
        terminal.line("The space is missing, or was not filled from this data folder as it is now.")
    elif agrees:
        terminal.line(f"The store agrees with the journal on all {comparison.edges:,} edges.")
    else:
        headers = ("region", "output", "job", "read", "edges expected", "found")
        terminal.table(headers, ([str(cell) for cell in row] for row in differences[:_LISTED]))
        terminal.line(f"{len(differences):,} sets of edges differ from the journal.")
    if not agrees:
        Terminal(stderr=True).line("To repair it: lineage-mesh store rebuild")
        raise typer.Exit(EXIT_REJECTED)
