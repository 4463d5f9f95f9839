"""GraphQL. Only `routes` is imported at the start; the rest, and strawberry, at the first request."""
