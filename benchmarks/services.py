"""A real Postgres and a real SeaweedFS on loopback, for benchmarks and tests.

`make services` installs both into .tools.
"""

from __future__ import annotations

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from obstore.exceptions import BaseError
from obstore.store import S3Store

from running import free_port, wait_for

TOOLS = Path(__file__).parents[1] / ".tools"
_NOBODY = 65534


class Postgres:
    def __init__(self) -> None:
        self._folder, self._port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self._home = TOOLS / "postgres"
        # Postgres refuses to run as root, and another user may be unable to reach the checkout.
        self._user = {"user": _NOBODY, "group": _NOBODY} if os.geteuid() == 0 else {}
        if self._user:
            os.chown(self._folder, _NOBODY, _NOBODY)
            if subprocess.run(["test", "-x", self._home / "bin/postgres"], **self._user).returncode:
                self._home = shutil.copytree(self._home, self._folder / "home", symlinks=True)
                subprocess.run(["chmod", "-R", "a+rX", self._home], check=True)

    def __enter__(self) -> Postgres:
        self._run("initdb", "--username=ocrtet", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.CalledProcessError):
            self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        where = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "-o", where, "-l", str(self._folder / "log"))

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    @property
    def pid(self) -> int:
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def new_database(self) -> str:
        server, name = f"postgresql://ocrtet@127.0.0.1:{self._port}", f"db{secrets.token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def dump(self, url: str) -> bytes:
        return subprocess.check_output([self._home / "bin/pg_dump", url])

    def restore(self, url: str, dump: bytes) -> None:
        command = [self._home / "bin/psql", "--quiet", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(command, input=dump, check=True, stdout=subprocess.DEVNULL)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._home / "bin" / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, cwd="/", stdout=subprocess.DEVNULL, **self._user)


class SeaweedFs:
    """It makes a bucket at its first use. `env` has its address and keys."""

    bucket = "scans"

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="seaweedfs-"))
        names = [f"{x}.port{y}" for x in ("master", "volume", "filer", "s3") for y in ("", ".grpc")]
        self._ports = {name: free_port() for name in names}
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": "ocrtet",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_REGION": "us-east-1",
        }
        settings = {name.lower(): value for name, value in self.env.items()}
        self.store = S3Store(self.bucket, config=settings, client_options={"allow_http": True})

    def __enter__(self) -> SeaweedFs:
        self.process = psutil.Popen(
            [
                *[TOOLS / "seaweedfs/bin/weed", "server", "-s3", f"-dir={self._folder}"],
                *["-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
                *["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=512", "-master.telemetry=false"],
                *["-volume.max=100", "-volume.minFreeSpace=100MiB"],
                *(f"-{name}={port}" for name, port in self._ports.items()),
            ],
            cwd=self._folder,
            env=os.environ | self.env,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            wait_for(self._can_store)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._folder)

    def names(self, prefix: str) -> list[str]:
        return sorted(found["path"] for batch in self.store.list(prefix) for found in batch)

    def _can_store(self) -> bool:
        with suppress(BaseError):
            return bool(self.store.put("ready", bytes(100_000)))
        return False
