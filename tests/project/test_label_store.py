"""labels.sqlite in each of its formats. Every later version must open the sample files: never make them again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from alias_em import AliasError
from alias_em.project import label_store
from alias_em.project.label_store import Label, LabelStore
from tests.helpers import SAMPLES

PATH = Path("labels.sqlite")
NEW = Label({"name": "Zoë"}, {"name": "Zoe"}, True, "answer", "a", "b", "id")


def store_from(sample):
    shutil.copy(SAMPLES / sample, PATH)
    return LabelStore(PATH)


def test_format_1_is_read_without_being_written():
    store, before = store_from("format_1/project/labels.sqlite"), PATH.read_bytes()
    PATH.chmod(0o444)
    store.add()
    assert (len(store.all()), PATH.read_bytes()) == (30, before)


def test_format_1_loses_nothing_when_an_answer_is_added():
    store = store_from("format_1/project/labels.sqlite")
    before = store.all()
    store.add(NEW)
    assert store.all() == [*before, NEW]
    store.remove(before[-1])
    assert store.all() == [*before[:-1], NEW]


def test_a_write_that_fails_leaves_format_1_as_it_was():
    store, before = store_from("format_1/project/labels.sqlite"), PATH.read_bytes()
    with pytest.raises(AliasError, match="cannot be read or saved"):
        store.add(Label({}, {}, True, None))
    assert PATH.read_bytes() == before


def test_format_2_is_read():
    by_number = Label({"name": "Ann"}, {"name": "Ann"}, False, "correction", "3", "4")
    assert store_from("format_2/labels.sqlite").all() == [NEW, by_number]


def test_a_later_format_is_refused():
    with closing(sqlite3.connect(PATH)) as database:
        database.execute(f"PRAGMA user_version = {label_store.FORMAT + 1}")
    for use in (LabelStore(PATH).all, lambda: LabelStore(PATH).add(NEW)):
        with pytest.raises(AliasError, match="upgrade"):
            use()


def test_an_answer_is_flushed_past_the_drives_cache(monkeypatch):
    settings = []

    class Watched(sqlite3.Connection):
        def close(self):
            settings.extend(self.execute(f"PRAGMA {name}").fetchone()[0] for name in ("fullfsync", "synchronous"))
            super().close()

    monkeypatch.setattr(sqlite3, "connect", Watched)
    LabelStore(PATH).add(NEW)
    assert settings == [1, 3]
