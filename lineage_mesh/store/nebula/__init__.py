"""The graph store on NebulaGraph."""
