"""A study file: everything that a user brought or chose, as JSON and Parquet in one zip."""
