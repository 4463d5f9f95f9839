"""OpenLineage events from Kafka. Only `settings` and `service` can be imported without the Kafka client."""
