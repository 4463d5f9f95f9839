"""The regional node: collects lineage, journals it and relays it to the bus."""
