"""The manual's examples, run as they are written. Only the ports change."""

import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from click.testing import CliRunner

from ocrtet_cli.commands.group import ocrtet as commands
from ocrtet_gateway.reading.options import ReadOptions
from running import free_port
from support.drawing import document, png
from support.places import ROOT, need, ocrtet


def blocks(page, language, until=None):
    text = (ROOT / page).read_text().partition(until or "\0")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def shell(script, folder, scripts=None, **env):
    """Run a script that must succeed. `scripts` is the folder that has `ocrtet` and `python`."""
    need(shutil.which("curl"), "curl")
    env["PATH"] = f"{scripts or sysconfig.get_path('scripts')}:/usr/bin:/bin"
    done = ocrtet("-ec", script, command=["bash"], cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readmes_curl_line_prints_what_it_says(server):
    command, _, output = blocks("README.md", "console")[0].removeprefix("$ ").partition("\n")
    assert shell(command.replace("http://127.0.0.1:8080", server.url), ROOT) == output.rstrip()


def test_the_readmes_page_gives_the_markdown_beside_it(server):
    page = (ROOT / "docs/statement.png").read_bytes()
    assert [server.post(page, format="markdown").text] == blocks("README.md", "markdown")


PAGES = [
    "README.md",
    *(f"docs/{x}.md" for x in ("api", "architecture", "batch", "documents", "fields", "jobs")),
]
TEXTS = {"page.png": ["some words"], "scan.pdf": ["first", "second"]}


@pytest.fixture
def examples_folder(tmp_path):
    """It has the files that the examples name."""
    (tmp_path / "scans").mkdir()
    for folder in (tmp_path, tmp_path / "scans"):
        (folder / "page.png").write_bytes(png(*TEXTS["page.png"]))
        (folder / "scan.pdf").write_bytes(document(TEXTS["scan.pdf"]))
    return tmp_path


def pointed_at(server, code):
    return code.replace("http://127.0.0.1:8080", server.url).replace("127.0.0.1:8001", server.grpc)


@pytest.mark.parametrize("page", PAGES)
def test_shell_examples(server, examples_folder, page):
    scripts = [code for code in blocks(page, "sh") if not code.startswith("make ")]  # .ci/run's job
    for script in scripts:
        shell(pointed_at(server, script), examples_folder, OCRTET_URL=server.url)
    results = [x for name in ("*/scan.pdf.*", "*.xlsx", "archive.pdf") for x in examples_folder.glob(name)]  # fmt: skip
    assert bool(scripts) == bool(results)


@pytest.mark.parametrize(
    "code",
    [
        # ocrtet.read starts a Triton of its own.
        pytest.param(code, id=f"{page}-{number}", marks=[pytest.mark.slow] * ("ocrtet.read(" in code))
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
    ],
)  # fmt: skip
def test_python_examples_print_the_text_of_the_file_that_they_read(server, examples_folder, code):
    command = [sys.executable, "-c", pointed_at(server, code)]
    printed = subprocess.check_output(command, cwd=examples_folder, text=True)
    texts = TEXTS[re.search(r"page\.png|scan\.pdf", code)[0]]
    # Each is a whole line, perhaps after its page number.
    assert re.findall(rf"(?m)^(?:\d )?({'|'.join(texts)})$", printed.replace("\f", "\n")) == texts
    assert ("damaged_file" in printed) == ("except DamagedFile" in code)


def test_every_flag_and_option_is_documented_and_every_link_leads_somewhere():
    operations, api = ((ROOT / f"docs/{name}.md").read_text() for name in ("operations", "api"))
    operations += (ROOT / "docs/jobs.md").read_text()
    assert [
        p.opts[0] for p in commands.commands["serve"].params if f"`{p.opts[0]}`" not in operations
    ] == []
    assert [name for name in ReadOptions.model_fields if f"| `{name}` |" not in api] == []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.parametrize("command", ["serve", "read"])
def test_help_is_grouped_with_the_common_flags_first(command):
    text = CliRunner().invoke(commands, [command, "--help"]).output
    assert (
        text.index("Common:") < text.index("--model") < text.index("Limits:") < text.index("--max-")
    )
    flags = [p.opts[0] for p in commands.commands[command].params if p.opts[0].startswith("--")]
    assert [flag for flag in flags if f"  {flag}" not in text] == []


def test_the_architecture_page_names_every_part_of_the_pipeline():
    text = (ROOT / "docs/architecture.md").read_text()
    parts = [
        p.name
        for p in [*ROOT.glob("pipelines/ocr/*/*"), *ROOT.glob("pipelines/structure/*/*")]
        if p.name[0] != "_"
    ]
    assert [name for name in parts if name not in text] == []


@pytest.mark.slow
def test_the_tutorial_against_an_installed_wheel(tmp_path, monkeypatch):
    """In an environment whose path Triton could not start from by itself."""
    home, work = tmp_path / "安装 here", tmp_path / "empty"
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    subprocess.run(
        [*pip, "--python", home / "bin/python", "install", "--no-deps", *tmp_path.glob("*.whl")],
        check=True,
    )
    # The dependencies are borrowed, to save minutes. The checkout's own link is not among them.
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    work.mkdir()
    monkeypatch.delenv("PYTHONPATH", raising=False)
    found = shell("python -c 'import ocrtet_cli; print(ocrtet_cli.__file__)'", work, home / "bin")
    assert found.startswith(str(home))

    port, script = free_port(), "".join(blocks("docs/extending.md", "sh", until="## Where a step"))
    ports = {f"OCRTET_TRITON_{name}_PORT": 0 for name in ("GRPC", "HTTP", "METRICS")}
    script = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n" + script.replace(
        ":8080", f":{port}"
    )
    output = shell(script, work, home / "bin", OCRTET_PORT=port, **ports)
    assert output.endswith('"extras":{"colour":{"grey":true}}}]}')
