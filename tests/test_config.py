import pytest
import yaml

from scanfold.config import Config
from scanfold.config_file import load
from scanfold.errors import UsageError
from tests.support.office import PROJECT
from tests.support.program import config_file, scanfold


def loaded(folder, text, encoding="utf-8"):
    (folder / "config.yaml").write_bytes(text.encode(encoding))
    return load(folder / "config.yaml")


def test_the_example_shows_every_key_with_its_default():
    assert yaml.safe_load((PROJECT / "config.example.yaml").read_bytes()) == Config().model_dump(
        mode="json"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_from_windows_is_read(tmp_path, encoding):
    config = loaded(tmp_path, "root: 扫描\r\nintake:\r\n  settle_seconds: 5\r\n", encoding)
    assert (config.root, config.intake.settle_seconds) == (tmp_path / "扫描", 5)


def test_the_clusters_certificates_are_found_from_the_configs_folder(tmp_path):
    config = loaded(tmp_path, "cluster: {certificates: keys}\n")
    assert config.cluster.certificates == tmp_path / "keys"


def test_an_empty_file_or_section_means_the_defaults(tmp_path):
    assert loaded(tmp_path, "") == loaded(tmp_path, "intake:\n  # settle_seconds: 9\n") == load()


def test_a_number_that_names_somebody_stays_as_it_was_typed(tmp_path):
    config = loaded(tmp_path, "own_names: [0123456, +4930123, 4711]\nworkers: 010")
    assert (config.own_names, config.workers) == (("0123456", "+4930123", "4711"), 10)


def test_root_on_the_command_line_overrules_the_config(tmp_path):
    config = load(config_file(tmp_path, root="a", folders={"text": "../shared"}), tmp_path / "b")
    assert (config.folder("inbox"), config.folder("text").resolve()) == (
        tmp_path / "b/inbox",
        tmp_path / "shared",
    )


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("own_names: Alder Co., Ltd.", 'own_names: ["Alder Co., Ltd."]'),
        ("own_names: [Alder Co., Ltd., SAS]", 'own_names: ["Alder Co., Ltd.", "SAS"]'),
        ("own_names: [“Alder”,\xa0„Birke“, 「山田」]", "own_names: [Alder, Birke, 山田]"),
        ("senders:\n  “Alder”: ‘a.example’", "senders: {Alder: [a.example]}"),
        ("root: “my scans”\xa0", "root: my scans"),
        ("ocr: {languages: [deu+eng]}", "ocr: {languages: [deu, eng]}"),
        ("ocr:\n  languages: 【jpn、eng】", "ocr: {languages: [jpn, eng]}"),
        ("notify: {statuses: failed}", "notify: {statuses: [failed]}"),
        ("pages: {separators: [“PATCHT”]}", "pages: {separators: [PATCHT]}"),
        ("output:\n  name: “{date} {name}”", "output: {name: '{date} {name}'}"),
        ("output: {name: '{{ Date }} {name}.PDF'}", "output: {name: '{date} {name}'}"),
        ("output:\n  name: ｛date：%Y｝／｛name｝", "output: {name: '{date:%Y}/{name}'}"),
        (
            "after_delivery: {command: [lp, '{{ file }}', ｛id｝]}",
            "after_delivery: {command: [lp, '{file}', '{id}']}",
        ),
        (
            "profiles:\n  no:\n    output:\n      name: “{{date}}.pdf”",
            "profiles: {'no': {output: {name: '{date}'}}}",
        ),
    ],
)
def test_a_form_that_can_mean_only_one_thing_is_understood(tmp_path, typed, plain):
    assert loaded(tmp_path, typed).resolved == loaded(tmp_path, plain).resolved


@pytest.mark.parametrize(
    "name",
    ["Smith, Jones", "ООО «Ромашка»", "„Sonne“ Brot", "’t Hoek", "山田\u3000商店", "2024-13-45"],
)
def test_punctuation_that_belongs_to_a_name_stays(tmp_path, name):
    assert loaded(tmp_path, f"own_names:\n  - {name}").own_names == (name,)


def test_a_value_in_straight_quotes_counts_as_it_stands(tmp_path):
    config = loaded(tmp_path, "after_delivery: {command: [echo, '“甲，乙”', '{{ other }}']}")
    assert config.after_delivery.command == ("echo", "“甲，乙”", "{{ other }}")


def test_quotes_around_a_variables_value_are_no_part_of_it(monkeypatch):
    monkeypatch.setenv("SCANFOLD_ROOT", '"/srv/scans"')
    monkeypatch.setenv("SCANFOLD_OWN_NAMES", """'["Alder", "Birch"]'""")
    monkeypatch.setenv("SCANFOLD_OUTPUT__NAME", "“{date}.pdf”")
    config = load()
    assert (str(config.root), config.output.name) == ("/srv/scans", "{date}")
    assert config.own_names == ("Alder", "Birch")


@pytest.mark.parametrize("value", ["Alder, Birch", "[Alder]", "“Alder"])
def test_a_variable_that_is_no_clear_list_is_refused(monkeypatch, value):
    monkeypatch.setenv("SCANFOLD_PROFILES__POST__OWN_NAMES", value)
    with pytest.raises(UsageError, match=r"square brackets|not closed"):
        load()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("own_names: Alder, Birch", "for one name with a comma"),
        ("own_names: 甲公司、乙公司", "square brackets"),
        ("own_names: 【甲公司】", "full-width"),
        ('own_names: "Alder", "Birch"', "square brackets"),
        ("own_names: [甲公司，乙公司]", "only a plain comma"),
        ("own_names: [Alder; Birch]", "no semicolon"),
        ("own_names: [“Smith, Jones”]", "curly quotes"),
        ("own_names:\n  Alder\n  Birch", "read as one text"),
        ("own_names:\n  -\xa0Alder", "no-break spaces"),
        ("own_names: [NO]", "put it in quotes"),
        ("senders: {Alder, Inc.: [a.example]}", "has a comma in quotes"),
        ("profiles:\n  post:\n    senders:\n      Alder: a.example, GB1", "square brackets"),
        ("pages: {separators: [SCANFOLD PATCHT]}", "should be one code"),
        ("output:\n  name: {date} {sender}", "in quotes"),
        ("output:\n  name: {date}", "in quotes"),
        ("output:\n  name: Scan {date} #{number}", "begins a comment. Put the value in quotes"),
        ('output:\n  name:\xa0"{date}"', "no-break spaces"),
        ('output:\n  name："{date}"', "full-width"),
        ("senders:\n\u3000\u3000Alder: a.example", "not indented with ordinary spaces"),
        ("root: scans\xa0# here", "no-break spaces"),
        ("root: \\\\nas\\scans", "a path on this machine"),
        ("folders: {text: $HOME/text}", "no variable"),
        ("settle_seconds: 3", "unknown key settle_seconds (did you mean intake.settle_seconds?)"),
        ("workers: many", "workers should be a valid integer"),
        ("workers: yes", "workers should be a number"),
        (
            "intake: {linger_seconds: -1}",
            "intake.linger_seconds should be greater than or equal to 0",
        ),
        ("intake:\n\tsettle_seconds: 3", "Indent with spaces"),
        ("workers:\xa02\nroot: scans", "no-break spaces"),
        ("intake: {}\nintake: {}", "line 2: intake is set twice"),
        ("after_delivery: {command: lp file}", "should be a list"),
        ("ocr: {languages: [english]}", "choose from eng"),
        ("```yaml\nworkers: 2\n```", "Take out the ``` lines"),
        ('own_names: ["C:\\Users"]', "single quotes"),
        ("just words", "should hold lines of the form"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError) as caught:
        loaded(tmp_path, text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"colour": "blue"}, "unknown key colour"),
        ({"folders": {"processed": "inbox/done"}}, "lies in the inbox folder"),
        ({"folders": {"failed": "config.yaml/failed"}}, "Cannot use the failed folder"),
        ({"passwords_file": "nowhere"}, "Cannot read passwords_file"),
        ({"after_delivery": {"command": ["no-such-program"]}}, "names no program"),
        ({"notify": {"urls": ["nothing://hunter2"]}}, "entry 1 of notify.urls"),
    ],
)
def test_the_daemon_does_not_start_on_a_wrong_config(tmp_path, settings, message):
    done = scanfold("run", tmp_path, "--config", config_file(tmp_path, **settings))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert message in line
    assert "hunter2" not in line
