import pytest

from ocrtet_server.config import EngineConfig
from ocrtet_server.launcher.environment import hide_nvidia_driver
from ocrtet_server.launcher.run_folder import new_run_folder
from running import Running
from support.drawing import png, texts_of
from support.places import ROOT

EXAMPLE = ROOT / "examples/barcodes"


@pytest.mark.parametrize(
    ("which", "repository", "hidden"),
    [("broken_driver", [EXAMPLE], True), ("driver", [EXAMPLE], False), ("driver", [], True)],
)
def test_triton_sees_only_a_working_driver_that_a_step_may_want(request, load_driver, which, repository, hidden):  # fmt: skip
    load_driver(request.getfixturevalue(which))
    with new_run_folder() as run:
        (run.path / "lib").mkdir()
        hide_nvidia_driver(EngineConfig(repository=repository), run)
        assert (run.path / "lib/libcuda.so.1").exists() == hidden


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--repository", EXAMPLE]])
def test_a_broken_driver_does_not_stop_the_cpu_service(broken_driver, flags):
    with Running("serve", *flags, env={"LD_LIBRARY_PATH": broken_driver.parent}) as server:
        assert texts_of(server.post(png("without a card"))) == ["without a card"]
