import pytest

from tests.authoring.household import Household


@pytest.fixture
def home(tmp_path):
    return Household(tmp_path)
