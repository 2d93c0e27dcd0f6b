import pytest

from support.drawing import encoded
from support.places import READING_SERVERS


@pytest.fixture(params=READING_SERVERS)
def read(request):
    """An image to its page, through the real service with each model."""
    server = request.getfixturevalue(request.param)

    def read(image, **query):
        reply = server.post(encoded(image, compress_level=1), **query)
        assert reply.status_code == 200, reply.text
        return reply.json()["pages"][0]

    return read
