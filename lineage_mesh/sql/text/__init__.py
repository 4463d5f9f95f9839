"""From a script to syntax trees: variables, tokens, statements and what sqlglot cannot read."""
