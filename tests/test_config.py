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
    ("text", "message"),
    [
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
