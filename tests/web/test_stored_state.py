"""The board's state in the database: across an upgrade, in copies of the database, and after a restore."""

import contextlib
import json
import socket
import sqlite3
import stat
from pathlib import Path

import pytest

from roost.store import database
from support.scripted_session import Script
from support.store import Store, backup_with, lose_database
from support.world import until
from web.test_access import Port

TOKEN = "0123456789abcdef" * 3


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_web_json(world, port, *, is_on):
    """As roost 0.1.0 wrote it, with the settings' port of 0."""
    world.paths.make()
    state = {"token": TOKEN, "is_on": is_on, "address": "127.0.0.1", "wanted_port": 0, "port": port}
    (file := Path(world.paths.path, "web.json")).write_text(json.dumps(state))
    return file


def files_with(text, folder):
    """The name and mode of each file that contains the text."""
    found = (file for file in Path(folder).iterdir() if file.is_file() and text.encode() in file.read_bytes())
    return {file.name: stat.S_IMODE(file.stat().st_mode) for file in found}


def test_a_home_of_the_first_release_keeps_its_board_port_and_token(world):
    file = write_web_json(world, port := free_port(), is_on=True)
    with contextlib.closing(sqlite3.connect(world.paths.database)) as db:
        db.executescript(database.migrations()[0] + "PRAGMA user_version = 1")
    Path(world.paths.database).chmod(0o644)
    for _ in range(2):
        world.client.ls()
        assert is_listening(port)
        board = Port(world.client.web())
        assert (board.number, board.board["token"], board.status(board.bearer)) == (port, TOKEN, 200)
        assert not file.exists()
        until(Path(f"{world.paths.database}.backup").exists)
        holders = files_with(TOKEN, world.paths.path)
        assert holders
        assert holders.items() <= {"roost.db": 0o600, "roost.db-wal": 0o600}.items()
        world.kill_daemon()


def test_a_file_that_outlived_its_migration_does_not_undo_later_changes(world):
    write_web_json(world, port := free_port(), is_on=True)
    world.client.web(new_token=True)
    world.client.web_off()
    world.client.daemon_stop()
    file = write_web_json(world, port, is_on=True)
    world.client.ls()
    assert (is_listening(port), file.exists()) == (False, False)
    assert world.client.web()["token"] != TOKEN


@pytest.mark.parametrize("change", ["--new-token", "--off"])
def test_a_restore_brings_back_neither_a_revoked_token_nor_a_board_that_was_turned_off(world, change):
    write_web_json(world, port := free_port(), is_on=True)
    world.client.ls()
    backed_up = backup_with(world, "web_board")
    world.json("web", change)
    lose_database(world, backed_up)
    world.client.ls()
    assert not is_listening(port)
    assert "run `roost web` again" in Path(world.paths.log).read_text()
    assert Port(world.client.web()).status({"Authorization": f"Bearer {TOKEN}"}) == 401


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    with store.ledger.transaction():
        store.ledger.web_records.update(token=TOKEN, is_on=True)
    yield store
    store.db.close()


def test_repairing_a_record_keeps_the_board_and_leaves_its_token_in_no_copy(store, tmp_path):
    store.put(Script(name="a").session)
    store.back_up()
    store.spoil("UPDATE sessions SET record = '{'")
    assert "could not be read" in store.note
    assert store.ledger.web_records.load().is_on
    assert files_with(TOKEN, tmp_path) == {"roost.db": 0o600}


def test_the_copy_before_a_later_migration_has_no_token(store, tmp_path):
    store.db.close()
    database.connect(str(store.path), [*database.migrations(), "CREATE TABLE later (x)"]).close()
    assert database.copies(str(store.path))
    assert files_with(TOKEN, tmp_path) == {"roost.db": 0o600}
