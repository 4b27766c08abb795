import pytest

from web import browsing


@pytest.fixture(scope="package")
def browser():
    """For this folder and no longer, since Playwright keeps an event loop running in the tests' thread."""
    if not browsing.CHROMIUM:
        pytest.skip("Chromium is not installed: install it, or name a browser in ROOST_TEST_CHROMIUM")
    with browsing.chromium() as launched:
        yield launched


@pytest.fixture
def world(world):
    browsing.configure(world)
    return world


@pytest.fixture
def visit(browser, world):
    """Opens the board. No page may fail, break its policy or load from elsewhere."""
    boards = []

    def visit(**device):
        boards.append(browsing.Board(browser, world, **device))
        return boards[-1]

    yield visit
    for board in boards:
        board.context.close()
        assert board.complaints == []
        assert [url for url in board.fetched if not url.startswith(board.address)] == []


@pytest.fixture
def board(visit):
    return visit()


@pytest.fixture
def node_packages():
    if not browsing.AXE.exists():
        pytest.skip("the packages in web/ are not installed: `make test` installs them when npm is there")
