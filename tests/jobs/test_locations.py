"""Folders as sources and targets, and that nothing leads out of them."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrtet_cli.jobs.fetching import local_names
from ocrtet_client import BadInput, LocationRefused, SetupError, SourceChanged
from ocrtet_gateway.config import JobsConfig
from ocrtet_gateway.jobs.settings import JobSettings
from ocrtet_gateway.jobs.storage.folder import Folder
from ocrtet_gateway.jobs.storage.location import AllowedLocations
from support.drawing import document, png
from support.jobs import files_under, texts_in
from support.places import ocrtet

NAMES = st.lists(st.sampled_from(["a", "A", "..", ".", "/", "%2e", "%2f", "\0", "in", "1-"])).map("".join)  # fmt: skip


@pytest.fixture
def folders(office, request):
    source, target = (office.home / side / request.node.name for side in ("in", "out"))
    source.mkdir()
    return source, target


def test_a_target_mirrors_the_source_and_what_is_left_out_is_listed(client, folders, tmp_path):
    source, target = folders
    (source / "2026/März").mkdir(parents=True)
    (tmp_path / "secret.png").write_bytes(png("secret"))
    texts = {"2026/März/scan#1": "first", "a.png": "second", os.fsdecode(b"caf\xe9.png"): "third"}
    for name, text in texts.items():
        (source / name).write_bytes(png(text))
    (source / ".hidden.png").write_bytes(png("hidden"))
    (source / "notes.txt").write_text("No scan.")
    (source / "link.png").symlink_to(tmp_path / "secret.png")
    (source / "outside").symlink_to(tmp_path)
    os.mkfifo(source / "pipe.png")
    job = client.wait(client.submit(source=source.as_uri(), target=target, formats="text,pdf"))
    assert (job.status, job.files.total, job.skipped) == ("succeeded", 3, 5)
    assert files_under(target) == sorted(f"{x}.{y}" for x in texts for y in ("pdf", "txt"))
    assert {name: (target / f"{name}.txt").read_text() for name in texts} == texts
    skipped = [file.name for file in client.job_files(job, "skipped")]
    assert skipped == [".hidden.png", "link.png", "notes.txt", "outside", "pipe.png"]
    client.delete(job)
    assert len(files_under(target)) == 6 and (source / "a.png").exists()


def test_no_link_or_name_leads_out(office, client, folders, tmp_path):
    source, target = folders
    (tmp_path / "a.png").write_bytes(png("secret"))
    (source / "link").symlink_to(tmp_path)
    for place in (f"{source}/../../data", f"file://{source}/%2e%2e/..", f"{office.home}/input"):
        with pytest.raises(LocationRefused):
            client.submit(source=place)
    for place in ("link", "link/a.png"):
        with pytest.raises(BadInput, match="link"):
            client.submit(source=source / place)
    for name in ("../x.png", "/x.png"):
        with pytest.raises(BadInput, match="plain"):
            client.submit({name: png("x")}, target=target)
    with pytest.raises(LocationRefused):
        client.submit(png("x"), target=source)
    target.mkdir()
    (target / "sub").symlink_to(tmp_path)
    (target / "b.png.json").symlink_to(tmp_path / "a.png")
    job = client.wait(client.submit({"sub/x.png": png("one"), "b.png": png("two")}, target=target))
    assert [x.error and x.error.code for x in client.job_files(job)] == ["target_failed", None]
    assert files_under(tmp_path) == ["a.png"] and (tmp_path / "a.png").read_bytes() == png("secret")
    assert texts_in(client, job) == ["one"]  # the reading is not lost with the target


def test_a_file_that_is_replaced_never_lends_its_pages_to_the_other(client, folders):
    (file := folders[0] / "a.pdf").write_bytes(b"%PDF-1.4 cut short")
    job = client.wait(client.submit(source=file))
    assert next(client.job_files(job)).error.code == "damaged_file"
    file.write_bytes(document(["mended"]))
    assert texts_in(client, client.wait(client.retry(job))) == ["mended"]
    file.write_bytes(document(["another"]))
    with pytest.raises(SourceChanged):
        client.fetch(job, 0, "pdf")
    assert texts_in(client, job) == ["mended"]


def test_the_commands_submit_watch_list_fetch_and_delete(office, tmp_path):
    def run(*words):
        env = {"OCRTET_URL": office.url, "OCRTET_API_KEY": "one"}
        return ocrtet("jobs", *words, env=env, cwd=tmp_path)

    (tmp_path / "scans/b").mkdir(parents=True)
    (tmp_path / "scans/b/a.png").write_bytes(png("some words"))
    (tmp_path / "scans/bad.png").write_bytes(b"\x1b[2J")
    submitted = run("submit", "scans", "--watch", "--quality=fast", "--x-tenant", "a")
    job = submitted.stdout.strip()
    assert submitted.returncode == 1 and "bad.png: The file is not an image" in submitted.stderr
    assert "1 of 2 files read" in next(x for x in run("list").stdout.splitlines() if job in x)
    assert run("fetch", job, "--out=texts", "--format=text,hocr").returncode == 1
    assert files_under(tmp_path / "texts") == ["b/a.png.hocr", "b/a.png.txt"]
    assert (tmp_path / "texts/b/a.png.txt").read_text() == "some words"
    assert run("delete", job).returncode == 0
    assert "no such job" in run("cancel", job).stderr


@given(NAMES, st.sampled_from(["/", "file:///"]))
def test_whatever_is_allowed_lies_in_the_allowed_folder(tmp_path_factory, name, scheme):
    (root := tmp_path_factory.getbasetemp() / "in").mkdir(exist_ok=True)
    allowed = AllowedLocations("--jobs-source", [str(root)], [])
    try:
        location = allowed.real_location(f"{scheme}{str(root)[1:]}{name}")
    except BadInput:
        return
    assert Path(location.path).resolve().is_relative_to(root)


@given(st.lists(NAMES, max_size=6))
def test_fetched_results_stay_in_their_folder_and_apart(names):
    paths = local_names(names)
    assert len({str(path).lower() for path in paths}) == len(names)
    assert all(Path("/out") in Path(os.path.normpath("/out" / path)).parents for path in paths)


def test_a_folder_writes_whole_files_and_can_refuse_to_replace(tmp_path):
    folder = Folder(tmp_path)
    folder.write("a/b", b"first")
    with pytest.raises(FileExistsError):
        folder.write("a/b", b"second", replace=False)
    assert (folder.read("a/b"), folder.read("a/b", 2), files_under(tmp_path)) == (b"first", b"fi", ["a/b"])  # fmt: skip


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"jobs_source": ["."]}, "overlaps"),
        ({"jobs_store": "s3://b/jobs", "jobs_target": ["s3://b"]}, "overlaps"),
        ({"jobs_source": ["missing"]}, "not a folder"),
        ({"jobs_source": [" "]}, "empty"),
        ({"jobs_store": "gs://b"}, "no location"),
        ({"webhook_host": ["a.example"]}, "needs a --webhook-secret"),
        ({"webhook_secret": ["whsec_c2hvcnQ="]}, "at least 24"),
    ],
)
def test_unsafe_settings_are_refused_at_the_start(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match=message):
        JobSettings(JobsConfig(data_dir="data", **flags))


def test_two_clean_ups_at_once_each_end_with_nothing_left(tmp_path):
    def remove(_):
        Folder(tmp_path).remove_tree("job")
        return (tmp_path / "job").exists()

    (tmp_path / "job/inputs").mkdir(parents=True)
    for number in range(1000):
        (tmp_path / f"job/inputs/{number}").touch()
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(remove, range(2))) == [False, False]
