"""Large pages are measured before they are rendered, and their memory is freed afterwards."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor, TimeoutError
from contextlib import suppress
from pathlib import Path

import pytest

import hazards
from running import OCRTET, Running, wait_for
from support.drawing import draw, encoded, png, texts_of
from support.places import ocrtet


def with_tmpfs(folder, size):
    """`ocrtet` with a small tmpfs mounted on the folder. Many containers do not allow that."""
    script = f'mount -t tmpfs -o size={size} none "$0" && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("needs the right to make a mount namespace")
    return [*command, *OCRTET]


@pytest.mark.slow
def test_a_poster_counts_as_several_pages_and_its_shared_memory_is_freed(server):
    def regions():
        name = Path(server.triton().cwd()).name
        return [path.stat().st_size for path in Path("/dev/shm").glob(f"{name}-region-*")]

    in_flight = set()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(server.post, hazards.posters(1))
        wait_for(lambda: in_flight.add(server.metric("pages_in_flight")) or reply.done())
    assert texts_of(reply.result()) == ["Harbour plan"] and max(in_flight) == 4
    with ThreadPoolExecutor() as pool:  # the reloads lose no page
        freed = pool.submit(wait_for, lambda: max(regions()) < 160 << 20)
        while not freed.done():
            assert texts_of(server.post(png("meanwhile"))) == ["meanwhile"]
            with suppress(TimeoutError):
                freed.result(4)


@pytest.mark.slow
def test_with_little_shared_memory_what_fits_is_read_and_the_rest_is_refused(weights):
    def sheet(side):
        return encoded(draw(["some words"], 60, canvas=(side, side), mode="L"))

    with Running("serve", command=with_tmpfs("/dev/shm", "64m")) as server:
        problem = server.post(sheet(3000)).json()
        assert problem["code"] == "image_too_large" and "/dev/shm" in problem["detail"]
        # Each fits alone, but not beside the others or what they leave behind.
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(server.post, map(sheet, (1900, 2100, 2250))))
        assert [texts_of(reply) for reply in replies] == [["some words"]] * 3


def test_a_full_disk_names_the_folder(tmp_path):
    done = ocrtet("prepare", "--cache-dir", tmp_path, command=with_tmpfs(tmp_path, "1m"))
    assert done.returncode == 1 and f"The disk that holds {tmp_path} is full" in done.stderr
