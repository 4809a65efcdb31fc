import json

import pytest

from hub.home.versioned_file import DamagedFile, NewerFile, VersionedFile

NEWER = b'{"format": 3, "people": {}}'
DAMAGED = [
    b"",
    b"\xff\x00",
    b"[]",
    b"[" * 100_000,
    b'{"names": []}',
    b'{"format": "2", "names": []}',
    b'{"format": 0, "names": []}',
    b'{"format": 2}',
    b'{"format": 2, "names": 5}',
]


def names(stored):
    return list(stored["names"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "names.json"


def test_what_is_written_comes_back_with_its_version_and_mode(tmp_path):
    path = tmp_path / "new folder" / "names.json"
    file = VersionedFile(path, version=2, version_key="version", mode=0o660)
    assert file.read(names) is None
    file.write({"names": ["Anna"]})
    assert file.read(names) == ["Anna"]
    assert json.loads(path.read_text()) == {"version": 2, "names": ["Anna"]}
    assert path.stat().st_mode & 0o777 == 0o660


def test_an_older_format_is_read(path):
    path.write_text('{"format": 1, "names": ["Anna"]}')
    assert VersionedFile(path, version=2).read(names) == ["Anna"]


def test_a_newer_file_is_neither_read_nor_overwritten(path):
    path.write_bytes(NEWER)
    file = VersionedFile(path, version=2)
    with pytest.raises(NewerFile, match="Upgrade"):
        file.read(names)
    with pytest.raises(NewerFile):
        file.write({"names": []})
    assert path.read_bytes() == NEWER


@pytest.mark.parametrize("data", DAMAGED, ids=range(len(DAMAGED)))
def test_damage_is_reported_with_the_remedy_and_can_be_written_over(path, data):
    path.write_bytes(data)
    file = VersionedFile(path, version=2, remedy="Name them again.")
    with pytest.raises(DamagedFile, match=r"names\.json: it is damaged\. Name them again\."):
        file.read(names)
    file.write({"names": ["Anna"]})
    assert file.read(names) == ["Anna"]


@pytest.mark.parametrize("data", [NEWER, b"{"])
def test_a_cache_that_cannot_be_used_counts_as_missing(path, data):
    path.write_bytes(data)
    cache = VersionedFile(path, version=2, is_cache=True)
    assert cache.read(names) is None
    cache.write({"names": ["Anna"]})
    assert cache.read(names) == ["Anna"]


def test_only_a_cache_hides_an_error_of_the_disk(path):
    path.mkdir()
    assert VersionedFile(path, version=1, is_cache=True).read(names) is None
    with pytest.raises(IsADirectoryError):
        VersionedFile(path, version=1).read(names)
