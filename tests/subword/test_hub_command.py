"""A MODEL on the command line may be a name on the hub, whose cache `huggingface_hub` shares."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import hf_hub_download, scan_cache_dir
from lexloom import Tokenizer
from oracles import GPT2


def test_the_cache_is_shared_both_ways(command, tmp_path):
    def encode(**variables):
        return command("encode", GPT2, stdin=b"hello world", env=os.environ | variables)

    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    assert encode(HF_HUB_CACHE=str(ours)) == "31373 995\n"
    found = hf_hub_download(GPT2, "tokenizer.json", cache_dir=ours, local_files_only=True)
    assert found.startswith(str(ours))
    assert not scan_cache_dir(ours).warnings
    hf_hub_download(GPT2, "tokenizer.json", cache_dir=theirs)
    assert encode(HF_HUB_CACHE=str(theirs), HF_HUB_OFFLINE="1") == "31373 995\n"


class Hub(BaseHTTPRequestHandler):
    """Has the private model `our/model`, which was once `old/name`."""

    def do_HEAD(self):
        hub = self.server
        hub.requests.append(f"{self.command} {self.path}")
        body = Tokenizer.from_vocab(hub.tokens).to_str().encode()
        if hub.is_down:
            self.send_response(503)
        elif self.path.startswith("/old/name/"):
            self.send_response(307)
            self.send_header("Location", self.path.replace("old/name", "our/model"))
        elif self.path.startswith("/our/model/") and self.headers["Authorization"] == "Bearer key":
            self.send_response(200)
            self.send_header("X-Repo-Commit", f"{len(hub.tokens):040x}")
        else:
            self.send_response(401)
        self.send_header("Content-Length", str(len(body) + hub.is_cut_short))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(command, tmp_path):
    def encode(model, status=0, **variables):
        env = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
        env |= {"HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}/"}
        env |= variables
        return command("encode", model, stdin=b"otter", env=env, cwd=tmp_path, status=status)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.encode, server.requests, server.tokens = encode, [], ["[UNK]", "otter"]
        server.is_down = server.is_cut_short = False
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_tokens_commits_and_outages(hub, tmp_path):
    assert "HF_TOKEN" in hub.encode("our/model", status=1)
    assert "offline" in hub.encode("our/model", status=1, HF_HUB_OFFLINE="true")
    hub.is_cut_short = True
    hub.encode("our/model", status=1, HF_TOKEN="key")
    assert not [*tmp_path.rglob("tokenizer.json")]
    hub.is_cut_short = False
    assert hub.encode("our/model", HF_TOKEN="key") == "1\n"
    (tmp_path / ".cache/huggingface/token").write_text("key\n")
    hub.requests.clear()
    assert hub.encode("our/model") == "1\n"
    assert hub.requests == ["HEAD /our/model/resolve/main/tokenizer.json"]
    hub.tokens = ["[UNK]", "river", "otter"]
    assert hub.encode("our/model") == hub.encode("old/name") == "2\n"
    hub.is_down = True
    assert hub.encode("our/model") == "2\n"
    assert "cannot be reached" in hub.encode("our/other", status=1)


@pytest.mark.parametrize(
    ("variables", "cache"),
    [
        ({"XDG_CACHE_HOME": "x"}, "x/huggingface/hub"),
        ({"XDG_CACHE_HOME": "x", "HF_HOME": "~/h"}, "h/hub"),
        ({"HF_HOME": "h", "HUGGINGFACE_HUB_CACHE": "old"}, "old"),
        ({"HUGGINGFACE_HUB_CACHE": "old", "HF_HUB_CACHE": "$HOME/new"}, "new"),
    ],
)
def test_where_the_cache_is(hub, tmp_path, variables, cache):
    hub.encode("our/model", HF_TOKEN="key", **variables)
    assert (tmp_path / cache / "models--our--model/refs/main").exists()


def test_a_mistyped_file(hub):
    for name in ("tokenzier.json", "models/vocab.txt", "./gpt2", "a/b/c", "my model"):
        assert f"{name}: No such file" in hub.encode(name, status=1)
    assert hub.requests == []
    assert "tokenizer.jsn: there is no such file" in hub.encode("tokenizer.jsn", status=1)
