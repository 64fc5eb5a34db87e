"""SQL for DuckDB, PostgreSQL and Spark."""
