"""Query logs, as warehouses export them."""
