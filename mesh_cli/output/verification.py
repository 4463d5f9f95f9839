"""How the aggregator compares with each region."""

from lineage_mesh.model.verification import Verification
from mesh_cli.output.labels import counted
from mesh_cli.output.terminal import Terminal, styled


def print_verification(found: Verification) -> None:
    terminal = Terminal()
    if not found.regions:
        terminal.line(styled("Not verified: ", "red"), "no region has been heard from.")
        return
    terminal.table(
        ("REGION", "STATE", "NODES", "LOGS", "HEAD", "POSITION", "DETAIL"),
        (
            (
                styled(each.region, "bold"),
                styled(each.state, "green" if each.state == "ok" else "red"),
                *(f"{n:,}" if each.nodes else "-" for n in (each.nodes, each.logs, each.head, each.position)),
                each.detail,
            )
            for each in found.regions
        ),
    )
    terminal.line()
    if found.ok:
        how = ", and the stored bytes match their digests" if found.deep else ""
        terminal.line(
            styled("Verified: ", "green"),
            f"the aggregator matches {counted(len(found.regions), 'region')}{how}.",
        )
    else:
        failed = ", ".join(each.region for each in found.regions if each.state != "ok")
        terminal.line(styled("Not verified: ", "red"), failed)
