import pytest

from running import Running
from support.places import language_weights, need_fonts


@pytest.fixture(scope="package")
def polyglot(weights, tmp_path_factory):
    """The default model, with every recogniser that has a test copy."""
    need_fonts()
    folder = language_weights(tmp_path_factory.mktemp("languages"))
    with Running("serve", "--languages=all", "--weights-dir", folder) as running:
        yield running
