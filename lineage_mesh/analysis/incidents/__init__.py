"""Why an asset is late or wrong, and whether its SLA will hold."""
