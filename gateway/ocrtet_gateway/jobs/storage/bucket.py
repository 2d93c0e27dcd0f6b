"""A prefix in an S3 bucket. The `AWS_*` variables give the endpoint, region and keys."""

from __future__ import annotations

import errno
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from obstore import exceptions
from obstore.store import S3Store

from ocrtet_gateway.jobs.storage.interface import Entry, StorageUnavailable, joined

log = logging.getLogger("ocrtet.jobs")


class Bucket:
    def __init__(self, bucket: str, prefix: str) -> None:
        self._bucket, self._prefix = bucket, prefix
        self._store = S3Store(
            bucket,
            client_options={
                "allow_http": os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://"),
                "timeout": timedelta(minutes=5),
            },
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
        )

    def read(self, name: str, limit: int | None = None) -> bytes:
        with self._translated():
            reply, data = self._store.get(joined(self._prefix, name)), bytearray()
            if limit is None or reply.meta["size"] <= limit:
                return bytes(reply.bytes())
            for chunk in reply.stream(min_chunk_size=1):
                data += chunk
                if len(data) >= limit:
                    break
            return bytes(data[:limit])

    def size(self, name: str) -> int:
        with self._translated():
            return self._store.head(joined(self._prefix, name))["size"]

    def write(self, name: str, data: bytes, replace: bool = True) -> None:
        # The parts of an interrupted multipart upload would stay in the bucket, unseen.
        with self._translated():
            path = joined(self._prefix, name)
            self._store.put(
                path, data, mode="overwrite" if replace else "create", use_multipart=False
            )

    def walk(self, top: str, enter: Callable[[str], bool]) -> Iterator[Entry]:
        """A bucket has no folders, so `enter` is not asked."""
        start, is_empty = len(self._prefix) + bool(self._prefix), True
        with self._translated():
            for batch in self._store.list(joined(self._prefix, top) or None, chunk_size=1000):
                for found in batch:
                    is_empty = False
                    # Consoles make an empty object for each folder.
                    if found["size"] or "." in found["path"].rpartition("/")[2]:
                        yield Entry(found["path"][start:], "file")
        if is_empty and top:
            self.size(top)  # raises unless it is an object
            yield Entry(top, "file")

    def remove_tree(self, top: str) -> None:
        with self._translated():
            for batch in self._store.list(joined(self._prefix, top), chunk_size=1000):
                self._store.delete([found["path"] for found in batch])

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """obstore's messages hold URLs and the server's replies, which are for the operator."""
        try:
            yield
        except (FileNotFoundError, exceptions.NotFoundError):
            raise FileNotFoundError(errno.ENOENT, "No such object or bucket") from None
        except exceptions.AlreadyExistsError:
            raise FileExistsError(errno.EEXIST, "The object exists") from None
        except (exceptions.PermissionDeniedError, exceptions.UnauthenticatedError):
            raise PermissionError(errno.EACCES, "The bucket refuses the server's key") from None
        except (exceptions.InvalidPathError, ValueError):
            cause = "A name has an empty part, a control character or bytes that are not UTF-8"
            raise OSError(errno.EINVAL, cause) from None
        except exceptions.BaseError as error:
            log.warning("The bucket %s failed: %s", self._bucket, str(error).partition("\n")[0])
            raise StorageUnavailable(
                f"The bucket {self._bucket} has failed; try again, or see the server's log."
            ) from None
