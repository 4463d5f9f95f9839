"""A job that reports its own lineage, then asks for it back.

Give it the gRPC address of a regional node, such as one that `lineage-mesh demo` prints:

    python examples/custom_engine.py HOST:PORT
"""

import sys

from lineage_mesh.client import LineageClient
from lineage_mesh.emitter import Emitter


def score_customers(emitter: Emitter) -> None:
    with emitter.run("score_customers") as run:
        orders = run.reads("hive://metastore:9083", "dw.orders")
        # The job's real work goes here. If it raises, the run is reported as failed.
        run.writes(
            "postgres://crm:5432",
            "crm.public.customer_value",
            schema={"customer_key": "text", "lifetime_usd": "numeric"},
            columns={
                "customer_key": orders.column("customer_id", expression="md5(customer_id)", masking=True),
                "lifetime_usd": orders.column("amount_usd", "aggregation", expression="sum(amount_usd)"),
            },
            influences=[orders.column("status", "filter", expression="status = 'paid'")],
        )


def main(server: str | None) -> None:
    with LineageClient(server) as client:
        score_customers(Emitter(client, "crm-jobs"))
        lineage = client.upstream("customer_value", "lifetime_usd", depth=1)
    for line in sorted(f"{edge.kind}: {edge.source.column} in {edge.expression}" for edge in lineage.edges):
        print(line)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
