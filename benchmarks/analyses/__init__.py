"""How long each analysis takes on the loaded warehouse."""
