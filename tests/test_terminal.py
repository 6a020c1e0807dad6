"""Help, messages, and what a command that is stopped leaves behind."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from reportgen import InputError
from reportgen.cli import cli
from reportgen.config.options import read_toml

from .helpers import COMMAND, EXAMPLES, invoke, run, write

ROWS = "truth,prediction,site\n" + "1,1,a\n0,0,a\n1,0,a\n" * 5
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
# The command on a disk that never finishes a write, so that only stopping it can end it.
STUCK = [
    sys.executable,
    "-c",
    "import os, time; os.fsync = lambda _: time.sleep(600); from reportgen.__main__ import main; main()",
]


@contextmanager
def started(*arguments):
    Path("temporary").mkdir()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(Path("temporary").absolute())}

    def heed_signals():
        for number in SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(arguments, **pipes, env=environment, process_group=0, preexec_fn=heed_signals) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(pattern, process):
    while not list(Path().glob(pattern)):
        assert process.poll() is None
        time.sleep(0.01)


def last_words(process):
    """A worker that lived on would hold the pipes open."""
    return process.communicate(timeout=30)


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize(("inputs", "send"), [("a", os.kill), ("ab", os.kill), ("ab", os.killpg)])
def test_a_stopped_command_leaves_no_worker_and_no_partial_file(number, inputs, send):
    with started(*STUCK, "report", *(write(ROWS, f"{name}.csv") for name in inputs), "--format", "json") as process:
        wait_for("reports/.*.partial", process)
        send(process.pid, number)
        assert (last_words(process), process.returncode) == ((b"", b""), -number)
    assert list(Path("reports").iterdir()) == []


@pytest.mark.parametrize("number", SIGNALS)
def test_rows_from_standard_input_do_not_outlive_a_stopped_command(number):
    with started(*COMMAND, "report", "-") as process:
        wait_for("temporary/*/*/stdin", process)
        process.send_signal(number)
        assert process.wait() == -number
    assert list(Path("temporary").iterdir()) == []


def test_no_worker_outlives_a_killed_command():
    with started(*STUCK, "report", write(ROWS, "a.csv"), write(ROWS, "b.csv"), "--format", "json") as process:
        wait_for("reports/.*.partial", process)
        process.kill()
        assert last_words(process)[0] == b""


@pytest.mark.parametrize("name", cli.commands)
def test_help_has_three_valid_examples_and_then_every_option_once(name):
    command, text = cli.commands[name], invoke(name, "--help").output
    examples, _, options = text.partition("Examples:\n")[2].partition("\n\n")
    assert len(examples.splitlines()) == 3
    for example in examples.splitlines():
        command.make_context(name, shlex.split(example)[2:])
    declared = [flag for each in command.params for flag in each.opts if flag.startswith("--")]
    assert sorted(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", options)) == sorted([*declared, "--help"])


def test_findings_are_listed_by_severity():
    output = invoke("report", EXAMPLES / "paradox.csv", "--format", "json").output
    listed = re.findall(r"\[(Critical|Warning|Note)\]", output)
    assert len(set(listed)) == 3 and listed == sorted(listed, key=["Critical", "Warning", "Note"].index)


def test_each_file_of_a_batch_has_its_own_error():
    files = write("", "empty.csv"), write(ROWS, "good.csv"), write(ROWS.replace("site", "ward"), "other.csv")
    result = run("report", *files, "--each", "site", "--format", "json,junit")
    assert re.findall(r"Error: (\S+):", result.stderr) == ["empty.csv", "other.csv"]
    assert "is empty" in next(Path("reports").glob("empty.*xml")).read_text() and Path("reports/good-a.json").exists()
    assert "is empty" not in next(Path("reports").glob("other.*xml")).read_text()
    result = run("report", files[1], files[2], "--gate", "sensitivity[absent] > 0.5", "--format", "json")
    assert re.findall(r"Error: (\S+):", result.stderr) == ["good.csv", "other.csv"]


@pytest.mark.parametrize("options", [[], ["--each", "site"]])
def test_an_input_that_cannot_be_gathered_does_not_stop_a_batch(options):
    Path("nothing").mkdir()
    # The address is refused as it is read, before any connection.
    inputs = "nothing", write(ROWS, "good.csv"), "s3://user:hunter2@bucket/rows.csv"
    result = run("report", *inputs, *options, "--format", "json,junit")
    assert result.returncode == 2 and list(Path("reports").glob("good*.json"))
    assert re.findall(r"Error: (\S+):", result.stderr) == ["nothing", "s3://bucket/rows.csv"]
    assert "no data files" in next(Path("reports").glob("nothing.*xml")).read_text()
    assert "hunter2" not in result.stderr + "".join(path.read_text() for path in Path("reports").iterdir())


@pytest.mark.parametrize(
    ("arguments", "english", "spanish"),
    [
        (["a.csv", "--treshold", "1"], "Did you mean '--threshold'", "¿Quiso decir '--threshold'"),
        (["a.csv", "--zzzzzz"], "no option '--zzzzzz'", "no existe la opción '--zzzzzz'"),
        (["a.csv", "--min-group", "x"], "--min-group must be a whole number", "--min-group debe ser un número entero"),
        (["a.csv", "--quiet=1"], "--quiet takes no value", "--quiet no lleva valor"),
        (["a.csv", "--by"], "--by needs a value", "--by necesita un valor"),
        ([], "INPUT is missing", "falta el argumento INPUT"),
    ],
)
def test_a_faulty_command_line_is_explained_in_its_language(arguments, english, spanish):
    for language, message in (([], english), (["--lang", "es"], spanish), (["--lang=es"], spanish)):
        result = invoke("report", *language, *arguments)
        assert result.exit_code == 2 and message in result.stderr and "report --help" in result.stderr


def test_an_argument_too_many_is_refused():
    result = invoke("audit", "a.toml", "b.toml")
    assert result.exit_code == 2 and "left over: 'b.toml'" in result.stderr


@pytest.mark.parametrize(("gate", "code"), [("sensitivity > 0.1", 0), ("sensitivity > 0.9", 3)])
def test_a_reader_that_leaves_changes_nothing_else(gate, code):
    with started(*COMMAND, "report", write(ROWS), "--format", "json", "--gate", gate) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", code)


@pytest.mark.parametrize("path", [r"C:\Users", r"C:\temp\new.csv", r"data\new.csv", "C:\\temp\\", r"\\host\new files"])
def test_a_windows_path_in_toml_gets_a_hint(path):
    with pytest.raises(InputError, match=r"line 2 .* single quotes"):
        read_toml(write(f'name = "a"\ninput = "{path}"\n', "audit.toml"))


def test_backslashes_that_are_meant_are_left_alone():
    lines = [r"a = 'C:\temp'", r'b = "C:\\temp" # not "C:\temp"', r'c = "SELECT *\nFROM s.rows"', r'd = "a\u00f1o.csv"']
    values = read_toml(write("\n".join(lines), "audit.toml")).values()
    assert list(values) == ["C:\\temp", "C:\\temp", "SELECT *\nFROM s.rows", "año.csv"]


def test_the_index_of_a_batch_gives_errors_in_its_language():
    run("report", write("", "empty.csv"), write(ROWS, "good.csv"), "--format", "json", "--lang", "es")
    assert "vacío" in Path("reports/index.html").read_text("utf-8")


def test_an_unknown_command_is_refused_in_its_language():
    result = invoke("reprot", "a.csv", "--lang", "es")
    assert result.exit_code == 2 and "no existe la orden 'reprot'. ¿Quiso decir 'report'?" in result.stderr
