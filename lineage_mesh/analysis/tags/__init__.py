"""Where tags and security levels go."""
