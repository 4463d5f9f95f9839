"""Benchmarks on real processes. docs/performance.md has the figures."""
