import pytest

from . import driver


@pytest.fixture(scope="session")
def browser():
    if driver.CHROMIUM is None:
        pytest.skip("there is no chromium on PATH")
    with driver.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def url(browser):
    with driver.server() as (address, _):
        yield address


@pytest.fixture
def tab(browser, url):
    opened = driver.Tab(browser, url)
    yield opened
    outside = [to for to in opened.requests if not to.startswith((url, "blob:", "data:"))]
    failures = opened.main.get_by_text("Something went wrong").count()
    opened.close()
    assert (outside, failures) == ([], 0)
