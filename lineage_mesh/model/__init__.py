"""Names, facts and the rules that turn them into a graph. No I/O, no clock, no protobuf."""
