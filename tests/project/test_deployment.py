"""No Docker engine or cluster runs here: the files are validated, and their commands are run."""

import os
import re
import shutil
import subprocess
import sys

import kubernetes_validate
import pytest
import yaml

from ocrtet_cli.commands.group import ocrtet
from ocrtet_gateway.config import JobsConfig
from ocrtet_gateway.jobs.settings import JobSettings
from running import Running
from support.drawing import png, texts_of
from support.places import ROOT, TOOLS, need

COMPOSE_FILES = [ROOT / "docker-compose.yml", *sorted(ROOT.glob("deploy/*/docker-compose.yml"))]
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


@pytest.mark.parametrize("path", COMPOSE_FILES, ids=["cpu", "ascend", "cuda"])
def test_compose_files_are_valid_and_pass_on_mirrors_and_proxies(path):
    given = {"HF_ENDPOINT": "http://mirror.example", "all_proxy": "socks5://proxy.example"}
    command, env = [*compose(), "-f", path, "config"], os.environ | given | {"ASCEND_GROUP": "1001"}
    config = yaml.safe_load(subprocess.check_output(command, env=env))
    downloader = config["services"].get("convert", config["services"]["triton"])
    assert given.items() <= downloader["environment"].items()
    assert downloader.get("group_add") == (["1001"] if "devices" in downloader else None)
    assert downloader["build"]["context"] == str(ROOT)
    assert {"triton", "gateway"} <= set(config["services"])
    assert config["services"]["gateway"]["build"]["context"] == str(ROOT)


@pytest.mark.parametrize("path", COMPOSE_FILES, ids=["cpu", "ascend", "cuda"])
def test_compose_is_private_without_a_key_and_locked_with_one(path):
    def configured(**given):
        command = [*compose(), "-f", path, "config"]
        return subprocess.run(command, env=os.environ | given, capture_output=True, text=True)

    services = yaml.safe_load(configured().stdout)["services"]
    assert {x["host_ip"] for s in services.values() for x in s.get("ports", [])} == {"127.0.0.1"}
    assert all("--no-key" in services[name]["command"] for name in ("triton", "gateway"))
    public = {"OCRTET_PUBLISH": "0.0.0.0:8080"}
    assert "set a key" in configured(**public).stderr
    services = yaml.safe_load(configured(**public, OCRTET_API_KEY="k").stdout)["services"]
    assert all(services[x]["environment"]["OCRTET_API_KEY"] == "k" for x in ("triton", "gateway"))


def test_in_kubernetes_every_container_needs_the_key():
    assert not any("--no-key" in container["args"] for container in CONTAINERS)
    for container in (x for x in CONTAINERS if x["image"] == "ocrtet"):
        key = next(x for x in container["env"] if x["name"] == "OCRTET_API_KEY")
        assert key["valueFrom"] == {"secretKeyRef": {"name": "ocrtet", "key": "api-key"}}


@pytest.mark.parametrize(
    "manifest", MANIFESTS, ids=lambda m: f"{m['kind']}-{m['metadata']['name']}"
)
def test_manifests_match_kubernetes_schemas(manifest):
    kubernetes_validate.validate(manifest, kubernetes_validate.utils.latest_version(), strict=True)


def kustomized(folder):
    kubectl = need(
        shutil.which("kubectl") or next(TOOLS.glob("kubectl/bin/kubectl"), None), "kubectl"
    )
    built = subprocess.check_output([kubectl, "kustomize", ROOT / "deploy/kubernetes" / folder])
    return list(yaml.safe_load_all(built))


def test_jobs_are_on_a_volume_or_shared_and_never_in_a_pod():
    def gateway_in(folder):
        pod = next(x for x in kustomized(folder) if x["kind"] == "Deployment")["spec"]["template"]
        return {x["name"]: x.get("value") for x in pod["spec"]["containers"][0]["env"]}

    command = [*compose(), "-f", COMPOSE_FILES[0], "-f", ROOT / "deploy/shared-jobs.yml", "config"]
    config = subprocess.check_output(command, env=os.environ | {"JOBS_PASSWORD": "x"})
    services = yaml.safe_load(config)["services"]
    assert [volume["target"] for volume in services["gateway"]["volumes"]] == ["/data"]
    assert not any("ports" in services[name] for name in ("postgres", "store"))
    assert gateway_in("base")["OCRTET_NO_JOBS"] == "true"
    for env in (services["gateway"]["environment"], gateway_in("jobs")):
        given = {name.removeprefix("OCRTET_").lower(): value for name, value in env.items()}
        settings = JobSettings(config := JobsConfig.model_validate(given))
        assert (config.no_jobs, settings.sqlite, settings.store.bucket) == (False, None, "ocrtet")


def test_the_ascend_overlay_runs_on_a_machine_with_one_npu():
    parts = {x["kind"]: x for x in kustomized("ascend") if x["metadata"]["name"] == "ocrtet-triton"}  # fmt: skip
    assert "HorizontalPodAutoscaler" not in parts
    spec = parts["Deployment"]["spec"]
    assert (spec["replicas"], spec["strategy"]["rollingUpdate"]["maxSurge"]) == (1, 0)
    pod = spec["template"]["spec"]
    assert pod["securityContext"]["runAsNonRoot"] and pod["securityContext"]["supplementalGroups"]
    limits = pod["containers"][0]["resources"]["limits"]
    assert int(limits["cpu"]) > 2 and limits["huawei.com/Ascend310P"] == "1"


def test_the_ascend_entry_point_is_readable_whatever_the_checkouts_modes(tmp_path):
    recipe = (ROOT / "deploy/ascend/Dockerfile").read_text()
    shutil.copytree(ROOT / "deploy", tmp_path / "src/deploy")
    (tmp_path / "src/deploy/ascend/entrypoint.sh").chmod(0o600)
    (tmp_path / "usr/local/bin").mkdir(parents=True)
    step = re.search(r"^RUN (.*entrypoint.sh)$", recipe, re.MULTILINE)[1]
    subprocess.run(["sh", "-c", "umask 077; " + step.replace(" /", " ")], cwd=tmp_path, check=True)
    entry_point = tmp_path / re.search(r'^ENTRYPOINT .*"/(\S+)"]', recipe, re.MULTILINE)[1]
    assert entry_point.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("path", ["Dockerfile", "deploy/ascend/Dockerfile"])
def test_the_images_install_the_font_that_the_tests_read_chinese_in(path):
    assert re.search(r"apt-get install .*fonts-wqy-microhei", (ROOT / path).read_text())


def test_every_containers_command_is_one_that_ocrtet_takes():
    services = [
        s for path in COMPOSE_FILES for s in yaml.safe_load(path.read_text())["services"].values()
    ]
    commands = [c["args"] for c in CONTAINERS] + [s["command"] for s in services if "command" in s]
    assert len(commands) == 8
    for name, *arguments in commands:
        ocrtet.commands[name].make_context(name, arguments)


@pytest.mark.slow
@pytest.mark.parametrize("system", ["compose", "kubernetes"])
def test_the_containers_commands_read_a_page(system):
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

    env = {"OCRTET_API_KEY": "from-the-secret" * (system == "kubernetes")}
    with (
        Running(*on_loopback(commands["triton"]), env=env) as triton,
        Running(*on_loopback(commands["gateway"], triton.grpc), env=env) as gateway,
    ):
        gateway.client.headers["Authorization"] = "Bearer from-the-secret"
        assert texts_of(gateway.post(png("two services"))) == ["two services"]
        healthcheck = services["gateway"]["healthcheck"]["test"][-1].replace(
            "http://127.0.0.1:8080", gateway.url
        )
        subprocess.run([sys.executable, "-c", healthcheck], check=True)
