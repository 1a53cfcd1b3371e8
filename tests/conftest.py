import pytest

pytest.register_assert_rewrite("tests.harness")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--renew-golden",
        action="store_true",
        help="rewrite the expected files of the selected golden cases, and the selected pages in docs/rules",
    )


@pytest.fixture
def renew(request: pytest.FixtureRequest) -> bool:
    return request.config.getoption("--renew-golden")
