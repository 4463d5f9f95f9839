"""The change stream, on gRPC, REST and NATS."""
