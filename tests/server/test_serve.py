"""The command itself, with a trained model."""

import json
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from helpers import ENV, lines, write

from fairseq_ext.errors import InputError
from fairseq_ext.server.directions import load_directions

SENTENCE, TRANSLATION = "We do not want to write letters today.", "我们今天不想写信。"


@contextmanager
def started(*arguments):
    command = ["fairseq-ext", "serve", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=ENV, **pipes) as process:
        try:
            address = next(line for line in process.stdout if line.startswith("listening on"))
            yield process, HTTPConnection("127.0.0.1", int(address.rpartition(":")[2]), timeout=60)
        finally:
            process.kill()


def body(**fields):
    return json.dumps({"source": "en", "target": "zh", **fields}).encode()


def test_a_correction_survives_sigkill_and_a_request_survives_sigterm(trained, tmp_path, cli):
    arguments = trained / "model", "--memory", tmp_path / "new.tsv"
    with started(*arguments) as (_, connection):
        connection.request("POST", "/suggest", body(q="Room 1 is secret.", s="1号房间保密。"))
        assert connection.getresponse().status == 200

    with started(*arguments) as (process, connection):
        asked = body(q=f"Room 7 is secret.\n{SENTENCE}")
        waiting = {"Content-Length": len(asked), "Expect": "100-continue"}
        connection.request("POST", "/translate?secret=1", headers=waiting)
        assert connection.sock.recv(100, socket.MSG_PEEK).startswith(b"HTTP/1.1 100")
        process.send_signal(signal.SIGTERM)
        connection.send(asked)
        answer = json.load(connection.getresponse())
        assert answer == {"translatedText": f"7号房间保密。\n{TRANSLATION}"}
        assert (process.stdout.read(), process.wait()) == ("", 0)
    assert cli("translate", *arguments, stdin="Room 2 is secret.\n") == "2号房间保密。\n"


@pytest.fixture
def models(trained, tmp_path):
    """The model, and a copy that claims to read Thai."""
    thai = shutil.copytree(trained / "model", tmp_path / "thai")
    manifest = json.loads((thai / "manifest.json").read_text())
    (thai / "manifest.json").write_text(json.dumps(manifest | {"directions": [["th", "zh"]]}))
    return [trained / "model", thai]


def test_each_file_goes_to_the_models_of_its_languages(models, tmp_path):
    memories = [write(tmp_path / "th.tsv", ["เปิด\t打开"]), write(tmp_path / "en.tsv", ["Go\t走"])]
    glossary = write(tmp_path / "terms.tsv", ["แฟ้ม\t文件"])
    english, thai = load_directions(models, memories, [glossary])
    assert [each.corrections.path for each in (thai, english)] == memories
    assert english.translate(["Go"]) + thai.translate(["เปิด", "แฟ้ม"]) == ["走", "打开", "文件"]
    assert english.translator.glossary is None
    with pytest.raises(InputError, match="no model can use"):
        load_directions(models, [write(tmp_path / "mn.tsv", ["нээх\t打开"])])


def test_a_new_memory_keeps_the_directions_apart_across_a_restart(models, tmp_path):
    english, thai = load_directions(models, [memory := tmp_path / "new.tsv"])
    english.correct([("Go", "走")])
    thai.correct([("เปิด", "打开")])
    assert thai.translate(["เปิด"]) == ["打开"]
    assert lines(memory)[1:] == ["Go\t走"]
    english, thai = load_directions(models, [memory])
    assert english.translate(["Go"]) + thai.translate(["เปิด"]) == ["走", "打开"]


def test_mistakes_are_named_before_serving(trained, tmp_path, cli, monkeypatch):
    monkeypatch.delenv("FAIRSEQ_EXT_API_KEY", raising=False)
    serve = "serve", "--port", "0", trained / "model"
    assert "needs a key" in cli(*serve, "--allow-host", "mt.test", status=1)
    assert "16 characters" in cli(*serve, "--api-key-file", write(tmp_path / "k", ["a"]), status=1)
    assert "both translate en to zh" in cli(*serve, trained / "model", status=1)
    assert "end its name in .tsv" in cli(*serve, "--memory", tmp_path / "m.tmx", status=1)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = cli("serve", trained / "model", "--port", taken.getsockname()[1], status=1)
    assert "already in use" in error
