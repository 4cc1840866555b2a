import pytest

from support.repos import isolate, make_repo
from towpath.git import Repository


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)


@pytest.fixture(params=["sha1", "sha256"])
def repo(request, tmp_path):
    files = {"a.txt": "1\n2\n3\n4\n5\n", "bin/run": "#!/bin/sh\n"}
    return Repository.discover(make_repo(tmp_path / "owner", files, "develop", request.param))
