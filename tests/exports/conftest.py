import pytest

from . import engines


@pytest.fixture(scope="session")
def duckdb():
    return engines.DuckDB()


@pytest.fixture(scope="session")
def postgresql():
    with engines.throwaway_postgresql() as engine:
        yield engine


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with engines.local_spark(tmp_path_factory.mktemp("spark")) as engine:
        yield engine


@pytest.fixture(
    params=[
        "duckdb",
        pytest.param("postgresql", marks=pytest.mark.engines),
        pytest.param("spark", marks=pytest.mark.engines),
    ]
)
def engine(request):
    return request.getfixturevalue(request.param)
