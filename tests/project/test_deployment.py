"""No Docker engine or cluster runs here: the files are validated, and their commands are run."""

import shutil
import subprocess
import sys

import kubernetes_validate
import pytest
import yaml

from ocrtet_cli.commands.group import ocrtet
from running import Running
from support.drawing import png, texts_of
from support.places import ROOT, TOOLS, need

COMPOSE_FILES = [ROOT / "docker-compose.yml", ROOT / "deploy/ascend/docker-compose.yml"]
MANIFESTS = [
    document
    for path in sorted(ROOT.glob("deploy/kubernetes/*/*.yaml"))
    if path.name != "kustomization.yaml"
    for document in yaml.safe_load_all(path.read_text())
]
CONTAINERS = [
    m["spec"]["template"]["spec"]["containers"][0] for m in MANIFESTS if m["kind"] == "Deployment"
]


def compose():
    if (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    ):
        return ["docker", "compose"]
    return [need(next(TOOLS.glob("compose/**/docker-compose"), None), "Docker Compose")]


@pytest.mark.parametrize("path", COMPOSE_FILES, ids=["cpu", "ascend"])
def test_compose_files_are_valid(path):
    config = yaml.safe_load(subprocess.check_output([*compose(), "-f", path, "config"]))
    assert {"triton", "gateway"} <= set(config["services"])
    assert config["services"]["gateway"]["build"]["context"] == str(ROOT)


@pytest.mark.parametrize(
    "manifest", MANIFESTS, ids=lambda m: f"{m['kind']}-{m['metadata']['name']}"
)
def test_manifests_match_kubernetes_schemas(manifest):
    kubernetes_validate.validate(manifest, kubernetes_validate.utils.latest_version(), strict=True)


def test_every_containers_command_is_one_that_ocrtet_takes():
    services = [
        s for path in COMPOSE_FILES for s in yaml.safe_load(path.read_text())["services"].values()
    ]
    commands = [c["args"] for c in CONTAINERS] + [s["command"] for s in services if "command" in s]
    assert len(commands) == 7
    for name, *arguments in commands:
        ocrtet.commands[name].make_context(name, arguments)


@pytest.mark.parametrize("system", ["compose", "kubernetes"])
def test_the_containers_very_commands_read_a_page(system):
    services = yaml.safe_load(COMPOSE_FILES[0].read_text())["services"]
    commands = {name: service["command"] for name, service in services.items()}
    if system == "kubernetes":
        commands = {c["name"]: c["args"] for c in CONTAINERS if c["image"] == "ocrtet"}

    def on_loopback(command, triton=""):
        """Only the addresses change."""
        return [
            triton if word.endswith("triton:8001") else word.replace("0.0.0.0", "127.0.0.1")
            for word in command
        ]

    with (
        Running(*on_loopback(commands["triton"])) as triton,
        Running(*on_loopback(commands["gateway"], triton.grpc)) as gateway,
    ):
        assert texts_of(gateway.post(png("two services"))) == ["two services"]
        healthcheck = services["gateway"]["healthcheck"]["test"][-1].replace(
            "http://127.0.0.1:8080", gateway.url
        )
        subprocess.run([sys.executable, "-c", healthcheck], check=True)
