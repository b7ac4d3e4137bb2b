"""Downloads, from a hub of our own on this machine."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import ENV, run

COMMIT = "a" * 40
FILES = {
    "config.json": b"{}",
    "model.safetensors": bytes(11_000_000),
    "pytorch_model.bin": b"the same weights",
    "modeling.py": b"code",
    "onnx/config.json": b"{}",
}
FETCH = """
import sys
from fairseq_ext.errors import InputError
from fairseq_ext.pretrained import hub
hub.PATIENCE_SECONDS = hub._PATIENCE_WITH_COPY = float(sys.argv[2])
sys.stderr = sys.stdout
try:
    print(*sorted(path.name for path in hub.fetch(sys.argv[1]).iterdir()))
except InputError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.silent_on and self.server.silent_on in self.path:
            self.server.closing.wait()
            return
        found = "/some/model/" in self.path
        listing = [{"type": "file", "path": n, "size": len(FILES[n]), "oid": n} for n in FILES]
        body = FILES.get(self.path.partition("/resolve/main/")[2], json.dumps(listing).encode())
        body = body if found else b"{}"
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-Error-Code", "" if found else "RepoNotFound")
        self.send_header("ETag", f'"{len(body)}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            time.sleep(0.3)
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *unused):
        pass


@pytest.fixture
def fetch(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.closing = threading.Event()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    env = {name: value for name, value in ENV.items() if not name.startswith("HF_")}
    env |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
    env |= {"no_proxy": "127.0.0.1"}

    def call(name, silent_on=None):
        server.silent_on = silent_on
        return run(sys.executable, "-c", FETCH, name, 1 if silent_on else 60, env=env)

    yield call
    server.closing.set()
    server.shutdown()


def test_a_download_shows_progress_takes_no_code_and_then_needs_no_hub(fetch):
    progress, files = fetch("some/model").strip().splitlines()[-2:]
    assert progress.strip() == "Downloading some/model: 0 of 11 MB"
    assert files.strip() == "config.json model.safetensors"
    assert fetch("some/model", silent_on="/").strip() == files.strip()


@pytest.mark.parametrize("silent_on", ["/api/", "model.safetensors"])
def test_a_silent_hub_gets_a_message_with_both_remedies(fetch, silent_on):
    message = fetch("some/model", silent_on)
    assert "no answer" in message and "HF_ENDPOINT" in message and "give its folder" in message


def test_a_wrong_name_is_called_so(fetch):
    assert "no such model" in fetch("another/model")
    assert "neither a folder nor" in fetch("./models/mine")
