"""The gRPC and HTTP services that node and aggregator share."""
