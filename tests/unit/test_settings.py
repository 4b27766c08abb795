import pytest

from roost import RoostError, inputs, settings

CLEAN = 'background_limit = "1h30m"\ntrusted_folders = ["/code"]\n\n[alerts]\ndesktop = false\n'


def loaded(tmp_path, content):
    (path := tmp_path / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return settings.load(str(path))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.replace("background_limit", "Background-Limit").replace("alerts", "ALERTS").replace("1h30m", "90M"),
        CLEAN.replace('["/code"]', '"/code"').replace('"1h30m"', "5400"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    read = loaded(tmp_path, content)
    assert (read.background_limit, read.trusted_folders, read.alerts.desktop) == (5400, ("/code",), False)


@pytest.mark.parametrize(
    ("content", "line", "cause", "hint"),
    [
        ("# desktpo = 1\n[alerts]\n\ndesktpo = true", 4, "unknown key `alerts.desktpo`", "`alerts.desktop`"),
        ("desktop = true", 1, "unknown key", "`alerts.desktop`"),
        ("\nbackground_limit = “5m”", 2, "Invalid value, at '“'", "straight quotes"),
        ("background_limit =\xa05", 1, "at '\\xa0'", "TOML"),
        ('trusted_folders = [\n"/code"', 2, "Unclosed array", "TOML"),
        ('\n\nbackground_limit = "soon"', 3, "not a duration", "value"),
        ("background_limit = true", 1, "duration", "value"),
        ("background_limit = 0", 1, "greater than 0", "value"),
        ('trusted_folders = ["code"]', 1, "must begin with /", "value"),
        ("[limits]\ndepth = 1\ndepth = 2", 3, "overwrite", "TOML"),
        (b"\n# caf\xe9\n", 2, "not UTF-8", "UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, line, cause, hint):
    with pytest.raises(RoostError) as raised:
        loaded(tmp_path, content)
    assert f"config.toml, line {line}: " in raised.value.message
    assert (cause in raised.value.message, hint in raised.value.hint) == (True, True), raised.value.as_json()


def test_a_link_out_of_a_trusted_folder_is_not_trusted(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "link").symlink_to(tmp_path)
    trusting = settings.Settings(trusted_folders=[str(tmp_path / "code")])
    assert [trusting.trusts(str(tmp_path / "code" / name)) for name in ("api", "link")] == [True, False]


def test_durations():
    assert list(map(inputs.seconds, ["90", "90s", "45m", "2h", "1.5", " 1h 30m"])) == [90, 90, 2700, 7200, 1.5, 5400]


@pytest.mark.parametrize("text", ["", "m", "-1", "1 2", "5 minutes", "inf", "1e3"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="not a duration"):
        inputs.seconds(text)
