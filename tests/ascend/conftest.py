import pytest

from support.in_process import run_ocrtet
from support.npu import fake_npu, npu_environment


@pytest.fixture(scope="package")
def converted(tmp_path_factory, table_transformer):
    """The default networks as OM files, in a folder whose path ais_bench would refuse."""
    out = tmp_path_factory.mktemp("om") / "昇腾 models"
    done = run_ocrtet("convert", "--out", out, env=npu_environment())
    assert done.exit_code == 0, done.stderr
    return out


@pytest.fixture
def npu():
    with fake_npu():
        yield
