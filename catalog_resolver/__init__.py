"""Learns from catalogs which names are one asset and which assets are copies."""
