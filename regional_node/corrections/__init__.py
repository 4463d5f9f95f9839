"""Makes the facts of stored raw events again, or retracts them."""
