"""Conversions between the model and protobuf messages."""
