"""The checks of `lineage-mesh doctor`. None of them writes anything."""
