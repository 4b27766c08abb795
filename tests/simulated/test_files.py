"""Files that are sent with a message: what is copied, what is refused, and when the copies go."""

import io
import os
import stat
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

from roost import RoostError, agents
from roost.agents.base import FileCopy
from roost.agents.described import keystrokes
from roost.agents.described.schema import Input
from roost.core import attached_files, outbox
from roost.system import file_store, image_scaler

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR and the rest"


def picture(size=(1, 1), mode="L"):
    Image.new(mode, size).save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def write(sim, name, content=b"content"):
    (path := sim.root / "desktop" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return str(path)


def copies(agent):
    """The files that the agent's latest prompt lists."""
    return list(map(Path, agent.hears("Attached:").prompts[-1].partition("Attached:\n")[2].split("\n")))


def stored(sim):
    return [path for folder in (sim.paths.uploads, sim.paths.attachments) for path in Path(folder).glob("*")]


def upload(sim, name, content):
    return sim.client._api.call("POST", f"/uploads?name={name}", content)["id"]


def send_uploads(sim, *ids, **body):
    return sim.client._api.call("POST", "/sessions/a/messages", {"files": ids, **body})


def code_of(call, *args, **options):
    with pytest.raises(RoostError) as refusal:
        call(*args, **options)
    return refusal.value.code


def test_a_file_is_copied_when_sent_and_outlasts_the_daemon_but_not_the_session(sim):
    a = sim.agent("a").is_typed("busy")
    first, second = write(sim, "one/notes.txt", b"first"), write(sim, "two/notes.txt", b"second")
    message = sim.json("send", "a", "Compare", "--file", first, "--file", second)
    assert (message["text"], [file["name"] for file in message["files"]]) == ("Compare", ["notes.txt"] * 2)
    assert "[notes.txt] [notes.txt] Compare" in sim.roost("outbox", "a").stdout
    Path(first).write_bytes(b"changed")
    Path(second).unlink()
    sim.restart_daemon()
    a.finishes()
    assert [path.read_bytes() for path in copies(a)] == [b"first", b"second"]
    assert {stat.S_IMODE(path.stat().st_mode) for copy in copies(a) for path in (copy, copy.parent)} == {0o600, 0o700}
    assert sim.client.message(message["id"])["delivery"] == "submitted"
    sim.roost("rm", "a", "--force")
    assert stored(sim) == []


@pytest.mark.parametrize(
    ("name", "content", "copy_name"),
    [
        ('it\'s "a" @b\n$(c).txt', b"x", "it_s__a___b___c_.txt"),
        ("cafe\u0301 日本\u3164.md", b"x", "café_日本_.md"),
        ("Shot.PNG", PNG, "Shot.png"),
        ("shot.jpeg", PNG, "shot.png"),
        ("shot", PNG, "shot.png"),
        ("text.PNG", b"x", "text_PNG"),
        ("-...", b"x", "file"),
        ("x" * 250 + ".txt", b"x", "x" * 56 + ".txt"),
    ],
)
def test_a_copy_has_a_plain_name_whose_extension_tells_if_it_is_an_image(name, content, copy_name):
    assert attached_files.AttachedFile("", name, 1, attached_files.image_type(content)).copy_name == copy_name


def test_the_model_gets_a_smaller_copy_of_a_large_image_and_none_of_a_damaged_one(sim):
    a = sim.agent("a")
    large = picture((6000, 30), "RGBA")
    message = a.send("", files=[write(sim, "large.png", large), write(sim, "cut.png", large[:60])])
    assert [file["image"] for file in message["files"]] == [True, False]
    original, damaged = copies(a)
    assert (original.read_bytes(), damaged.name) == (large, "cut_png")
    with Image.open(f"{original}.small.jpg") as small:
        assert (small.size, small.getpixel((0, 0))) == ((2000, 10), (255, 255, 255))


def test_an_image_is_scaled_upright_and_within_the_models_limit(tmp_path, monkeypatch):
    (turned := Image.Exif())[0x0112] = 6
    Image.frombytes("RGB", (2000, 1900), os.urandom(2000 * 1900 * 3)).save(tmp_path / "a.jpg", quality=99, exif=turned)
    assert image_scaler.scale(tmp_path / "a.jpg", tmp_path / "b.jpg") == "scaled"
    assert (tmp_path / "b.jpg").stat().st_size <= image_scaler.MAX_BYTES
    with Image.open(tmp_path / "b.jpg") as small:
        assert small.size == (1900, 2000)
    monkeypatch.setattr(image_scaler, "MAX_PIXELS", 100)
    assert image_scaler.scale(tmp_path / "a.jpg", tmp_path / "b.jpg") == "too_many_pixels"


def test_a_first_prompt_can_be_only_files(sim):
    options = {"name": "a", "files": [write(sim, "a b\n@é.png", picture())], "key": "k"}
    assert [sim.client.new(sim.folder("work"), **options)["name"] for _ in range(2)] == ["a", "a"]
    [message] = sim.client.outbox("a")
    assert (message["text"], message["files"][0]["name"], message["files"][0]["image"]) == ("", "a b\n@é.png", True)
    assert [str(path.parent) for path in stored(sim)] == [sim.paths.attachments]


def test_a_bad_file_is_refused_before_anything_is_queued(sim, monkeypatch):
    monkeypatch.setattr(attached_files, "MAX_FILE_BYTES", 200)
    monkeypatch.setattr(attached_files, "MAX_IMAGE_BYTES", 100)
    monkeypatch.setattr(attached_files, "MAX_TOTAL_BYTES", 300)
    sim.agent("a")
    good = write(sim, "good")
    os.mkfifo(pipe := sim.root / "pipe")
    causes = {
        "it does not exist": [sim.root / "missing"],
        "Not a directory": [f"{good}/below"],
        "is a folder": [sim.root],
        "pipe is not a regular file": [pipe],
        "null is not a regular file": [os.devnull],
        "is empty": [write(sim, "empty", b"")],
        "large is over": [write(sim, "large", bytes(201))],
        "the image": [write(sim, "photo", PNG * 4)],
        "together the images": [write(sim, "small", picture())] * 2,
        "together the files": [write(sim, "medium", bytes(200))] * 2,
        "the limit is 20": [good] * 20,
    }
    for cause, paths in causes.items():
        flags = [word for path in (good, *paths) for word in ("--file", str(path))]
        for command in (["send", "a", "Look"], ["new", str(sim.root)], ["run", str(sim.root), "Look"]):
            assert cause in sim.refusal(*command, *flags)["message"]
    assert sim.refusal("send", "a", "/compact", "--command", "--file", good)["code"] == "bad_command"
    assert sim.refusal("send", "nobody", "--file", good)["code"] == "unknown_session"

    assert code_of(upload, sim, "large", bytes(201)) == "file_too_large"
    assert code_of(upload, sim, "empty", b"") == "empty_file"
    assert code_of(send_uploads, sim, good) == code_of(send_uploads, sim, "../roost.db") == "bad_request"
    assert code_of(send_uploads, sim, "aaaaaaaa-aaaaaaaa") == "unknown_upload"
    assert (sim.client.outbox("a", all=True), stored(sim), len(sim.client.ls())) == ([], [], 1)


def test_the_paths_count_toward_what_a_program_can_be_typed(sim, monkeypatch):
    sim.agent("a")
    monkeypatch.setattr(sim._adapter, "line_separator", " ")
    monkeypatch.setattr(sim._adapter, "require_typeable", partial(keystrokes.require_typeable, "shell", Input()))
    assert sim.client.send("a", "Look", files=[write(sim, "notes")])["delivery"] == "queued"
    assert code_of(sim.client.send, "a", "x" * 990, files=[write(sim, "notes")]) == "unsupported"


def test_claude_code_is_given_a_mention_only_if_its_launch_has_no_rule_for_the_file():
    claude, file = agents.AGENTS["claude"], FileCopy(Path("/home/a b/notes"))
    assert claude.file_reference(file, {"reads_attachments": True}) == "/home/a b/notes"
    assert claude.file_reference(file, {}) == '@"/home/a b/notes"'


def test_a_key_covers_the_content_of_the_files(sim):
    sim.agent("a")
    path = write(sim, "notes")
    assert len({sim.client.send("a", files=[path], key="k")["id"] for _ in range(2)}) == 1
    assert code_of(sim.client.send, "a", files=[write(sim, "notes", b"other")], key="k") == "key_reused"
    id = upload(sim, "notes", b"more")
    assert send_uploads(sim, id, key="again")["id"] == send_uploads(sim, id, key="again")["id"]
    assert code_of(send_uploads, sim, id) == "unknown_upload"
    assert os.listdir(sim.paths.uploads) == []


def test_a_retry_has_the_same_files(sim):
    a = sim.agent("a")
    message = a.send("Look", files=[write(sim, "notes")])
    first = copies(a)
    a.is_interrupted()
    assert sim.client.retry("a", [message["id"]])[0]["files"] == message["files"]
    assert (copies(a), len(a.prompts), first[0].read_bytes()) == (first, 2, b"content")


def test_an_upload_outlasts_a_refusal_but_not_a_day(sim, monkeypatch):
    sim.agent("a")
    kept, forgotten = upload(sim, "kept", b"x"), upload(sim, "forgotten", b"x")
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "MAX_QUEUED", 0)
        assert code_of(send_uploads, sim, kept) == "outbox_full"
    send_uploads(sim, kept)
    store = file_store.FileStore(sim.paths)
    made = os.path.getmtime(sim.paths.uploads)
    store.expire_uploads(made + file_store.UPLOAD_LIFETIME - 60)
    assert store.upload(forgotten)
    store.expire_uploads(made + file_store.UPLOAD_LIFETIME + 60)
    assert os.listdir(sim.paths.uploads) == []


def test_files_in_a_folder_of_the_agents_go_with_the_session(sim, monkeypatch):
    own = sim.folder("agent")
    monkeypatch.setattr(sim._adapter, "readable_folder", lambda memory: own)
    a = sim.agent("a")
    a.send("Look", files=[write(sim, "notes")])
    [copy] = copies(a)
    assert (copy.is_relative_to(own), copy.read_bytes()) == (True, b"content")
    assert a["title"] == "Look"
    sim.roost("rm", "a", "--force")
    assert list(own.iterdir()) == []
