"""Old raw events, runs and facts, as immutable Parquet files in a folder or a bucket."""
