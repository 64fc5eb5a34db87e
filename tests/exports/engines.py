"""The three SQL engines behind one interface: load an Arrow table, run a query."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet
import pytest

POSTGRES_TYPES = {
    "double": "float8",
    "float": "real",
    "int64": "bigint",
    "bool": "boolean",
    "string": "text",
    "decimal128(4, 3)": "numeric(4, 3)",
    "large_string": "text",
    "list<item: double>": "float8[]",
    "list<item: float>": "real[]",
    "list<item: struct<label: string, score: double>>": "jsonb",
    "struct<A: double, B: double>": "jsonb",
}


def quoted(name, quote='"'):
    return quote + name.replace(quote, quote * 2) + quote


def frame(rows, names):
    """Results as Python objects, so that NULL stays apart from NaN."""
    return pd.DataFrame([tuple(row) for row in rows], columns=names, dtype=object)


def _holds_records(cell):
    items = cell if isinstance(cell, list) else [cell]
    return any(isinstance(item, dict) for item in items)


class DuckDB:
    dialect = "duckdb"
    schema = "main"

    def __init__(self):
        self.connection = duckdb.connect()

    def load(self, table, name="predictions"):
        self.connection.register("arrow_table", table)
        self.connection.execute(f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM arrow_table")

    def run(self, query):
        cursor = self.connection.execute(query)
        return frame(cursor.fetchall(), [column[0] for column in cursor.description])


class PostgreSQL(DuckDB):
    dialect = "postgresql"
    schema = "public"

    def __init__(self, connection):
        self.connection = connection

    def load(self, table, name="predictions"):
        columns = (f"{quoted(item.name)} {POSTGRES_TYPES[str(item.type)]}" for item in table.schema)
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self.connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(columns)})")
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in table.to_pylist():
                copy.write_row([json.dumps(c) if _holds_records(c) else c for c in row.values()])


class Spark:
    dialect = "spark"
    schema = "global_temp"

    def __init__(self, session, folder):
        self.session, self.folder = session, folder

    def load(self, table, name="predictions"):
        path = Path(tempfile.mkdtemp(dir=self.folder)) / "rows.parquet"
        pyarrow.parquet.write_table(table, path)
        rows = self.session.read.parquet(str(path))
        rows.createOrReplaceTempView(quoted(name, "`"))
        rows.createOrReplaceGlobalTempView(quoted(name, "`"))

    def run(self, query):
        result = self.session.sql(query)
        return frame(result.collect(), result.columns)


@contextmanager
def throwaway_postgresql():
    """A new cluster in a temporary folder, reachable only through a socket there."""
    import psycopg

    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (installed and installed[-1])
    if not initdb:
        pytest.fail("These tests need the PostgreSQL server: put initdb on PATH.")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        call("initdb", "--no-sync", "--auth=trust", "-U", "calib", "-E", "UTF8", "--locale=C")
        options = f"-c listen_addresses='' -c fsync=off -k {folder} -p 5432"
        call("pg_ctl", "-o", options, "-l", "log", "-w", "start")
        try:
            with psycopg.connect(
                host=folder, port=5432, user="calib", dbname="postgres", autocommit=True
            ) as connection:
                yield PostgreSQL(connection)
        finally:
            call("pg_ctl", "-m", "immediate", "-w", "stop")


@contextmanager
def local_spark(folder):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.driver.extraJavaOptions": f"-Djava.io.tmpdir={folder}",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.ansi.enabled": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.chdir(folder)
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    process = session.sparkContext._gateway.proc
    try:
        yield Spark(session, folder)
    finally:
        session.stop()
        process.stdin.close()  # the JVM exits when its input ends
        process.wait()
