import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.error import HTTPError

import pytest
from helpers import lines
from libretranslatepy import LibreTranslateAPI
from serving import KEY, direction, serving

from fairseq_ext.errors import InputError
from fairseq_ext.server.settings import Settings

EN_ZH = {"source": "en", "target": "zh"}


@pytest.fixture(scope="module")
def client():
    others = direction("th"), direction("mn-Cyrl"), direction("mn-Mong"), direction("zh", "ug")
    with serving(direction(), *others, max_characters=20_000, max_file_megabytes=1) as client:
        yield client


def translate(client, q, **fields):
    return client.post("/translate", json={"q": q, **EN_ZH, **fields})


def test_libretranslatepy_works_unchanged():
    with serving(direction(), direction("th"), api_key=KEY) as client:
        api = LibreTranslateAPI(str(client.base_url), KEY)
        assert api.translate("a & b = 100% + c", "en", "zh") == "A & B = 100% + C"
        with pytest.raises(HTTPError, match="413"):  # and not a broken pipe
            api.translate("a" * 8_000_000, "en", "zh")
        assert api.detect("สวัสดี") == [{"language": "th", "confidence": 100}]
        assert [(each["code"], each["name"], each["targets"]) for each in api.languages()] == [
            ("en", "English", ["zh"]),
            ("zh", "Chinese", []),
            ("th", "Thai", ["zh"]),
        ]


@pytest.mark.parametrize("how", ["json", "data", "params", "files"])
@pytest.mark.parametrize(
    ("q", "expected"), [("é\r\n\nb\n", "É\r\n\nB\n"), ("", ""), (["a", "b\nc"], ["A", "B\nC"])]
)
def test_fields_come_in_any_form_and_line_breaks_are_kept(client, how, q, expected):
    fields = {"q": q, "source": "EN", "target": "zh-Hans"}
    if how == "files":
        texts = [q] if isinstance(q, str) else q
        fields = [(k, (None, v)) for k, v in [*EN_ZH.items(), *(("q", text) for text in texts)]]
    assert client.post("/translate", **{how: fields}).json() == {"translatedText": expected}


def test_auto_picks_a_model_for_each_text_and_leaves_the_target_language_alone(client):
    texts = ["hello", "เปิด Chrome", "сайн", "ᠮᠣᠩᠭᠣᠯ", "打开文件a"]
    answer = translate(client, texts, source="auto").json()
    assert answer["translatedText"] == ["HELLO", "เปิด CHROME", "САЙН", "ᠮᠣᠩᠭᠣᠯ", "打开文件a"]
    found = [each["language"] for each in answer["detectedLanguage"]]
    assert found == ["en", "th", "mn-Cyrl", "mn-Mong", "zh"]


def test_only_the_text_of_html_changes(client):
    html = '<p class="a">tea &amp; <b>café</b></p><script>var a;</script>'
    assert translate(client, [html, ""], format="html").json()["translatedText"] == [
        '<p class="a">TEA &amp; <b>CAFÉ</b></p><script>var a;</script>',
        "",
    ]


def test_a_file_is_translated_and_downloaded_as_an_attachment(client):
    cue = "1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n"
    files = {"file": ("../字幕 #1.SRT", cue.format("сайн").encode())}
    answer = client.post("/translate_file", data={"source": "auto", "target": "zh"}, files=files)
    download = client.get(answer.json()["translatedFileUrl"])
    assert download.text == cue.format("САЙН")
    assert download.headers["content-disposition"] == (
        "attachment; filename*=UTF-8''%E5%AD%97%E5%B9%95%20%231.zh.SRT"
    )
    assert client.get("/download_file/guess/a.txt").status_code == 404


@pytest.mark.parametrize(
    ("path", "request_", "status", "words"),
    [
        ("translate", {"json": EN_ZH}, 400, "missing q"),
        ("translate", {"json": {"q": 5, **EN_ZH}}, 400, "q: "),
        ("translate", {"json": {"q": "a\0", **EN_ZH}}, 400, "q: "),
        ("translate", {"content": json.dumps({"q": "\ud800", **EN_ZH})}, 400, "q: "),
        ("translate", {"json": {"q": "a", "format": "pdf", **EN_ZH}}, 400, "format: "),
        ("translate", {"json": {"q": "a", "source": "zh", "target": "en"}}, 400, "has en to zh"),
        ("translate", {"json": ["a"]}, 400, "JSON"),
        ("translate", {"content": '{"q":' + "[" * 50_000}, 400, "JSON"),
        ("translate", {"content": "q=%ff&source=en&target=zh"}, 400, "UTF-8"),
        ("translate", {"json": {"q": ["a" * 10_001] * 2, **EN_ZH}}, 413, "limit is 20,000"),
        ("translate", {"json": {"q": "\n" * 20_001, **EN_ZH}}, 413, "limit is 20,000"),
        ("translate", {"json": {"q": [""] * 10_001, **EN_ZH}}, 413, "10,000 texts"),
        ("translate", {"content": "a" * 300_000}, 413, "20,000 characters"),
        ("detect", {"content": iter([b"a" * 100_000] * 3)}, 413, "20,000 characters"),
        ("translate_file", {"data": EN_ZH, "files": {"x": ("a", b"")}}, 400, "missing file"),
        ("translate_file", {"data": EN_ZH, "files": {"file": ("a.exe", b"a")}}, 400, ".docx"),
        ("translate_file", {"data": EN_ZH, "files": {"file": ("a.docx", b"a")}}, 400, "a.docx"),
        ("translate_file", {"files": {"file": ("a.txt", b"a" * 1_100_000)}}, 413, "1 MB"),
        ("suggest", {"json": {"q": "a", "s": "b", **EN_ZH}}, 403, "--memory"),
        ("nothing", {}, 404, "Not Found"),
    ],
)
def test_a_bad_request_is_told_why(client, path, request_, status, words):
    answer = client.post(f"/{path}", **request_)
    assert answer.status_code == status
    assert words in answer.json()["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
        ({"Host": "rebound.test", "Origin": "http://rebound.test"}, 403),
        ({"Host": "127.0.0.1.rebound.test"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_another_sites_page_is_refused(client, headers, status):
    assert client.post("/detect", data={"q": "a"}, headers=headers).status_code == status


def test_named_hosts_and_origins_are_let_in():
    named = {"allowed_hosts": ["mt.test"], "allowed_origins": ["https://cat.test"]}
    with serving(api_key=KEY, **named) as client:
        hosts = ["MT.test:80", "192.0.2.1", "other.test"]
        found = [client.get("/languages", headers={"Host": host}).status_code for host in hosts]
        assert found == [200, 200, 403]
        asking = {"Origin": "https://cat.test", "Access-Control-Request-Method": "POST"}
        for answer in client.options("/translate", headers=asking), client.get("/", headers=asking):
            assert answer.headers["access-control-allow-origin"] == "https://cat.test"
            assert answer.status_code == 200


def test_every_endpoint_that_takes_text_needs_the_key():
    with serving(api_key=KEY) as client:
        paths = [
            p for p, how in client.get("/openapi.json").json()["paths"].items() if "post" in how
        ]
        assert len(paths) == 5
        for path in paths:
            for key in ({}, {"api_key": "wrong é"}):
                assert client.post(path, json={"q": "a", **EN_ZH, **key}).status_code == 403
        bearer = {"Authorization": f"Bearer {KEY}"}
        assert client.post("/detect", json={"q": "a"}, headers=bearer).status_code == 200


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"host": ""}, {"allowed_hosts": ["mt.test"]}, {"api_key": ""}]
)
def test_a_server_that_others_could_reach_needs_a_key(settings):
    with pytest.raises(InputError, match="FAIRSEQ_EXT_API_KEY"):
        Settings(**settings)


def crowd(client, model, texts):
    """Holds the model on one request until the queue, one place too short, refuses another."""
    model.may_go_on.clear()
    with ThreadPoolExecutor(len(texts) + 1) as pool:
        pool.submit(translate, client, "first")
        assert model.entered.wait(30)
        asked = [pool.submit(translate, client, text) for text in texts]
        refused = next(as_completed(asked)).result()
        model.may_go_on.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    return {t: a.result() for t, a in zip(texts, asked, strict=True) if a.result() is not refused}


def test_waiting_requests_share_a_batch_and_a_full_queue_refuses():
    with serving(served := direction(), max_queue=6) as client:
        answers = crowd(client, served.translator, list("abcdef"))
        assert all(a.json() == {"translatedText": text.upper()} for text, a in answers.items())
        assert list(map(sorted, served.translator.batches)) == [["first"], sorted(answers)]
        assert translate(client, "later").status_code == 200


def test_a_failure_spares_the_rest_of_its_batch_and_logs_no_text(caplog):
    with serving(served := direction(), max_queue=4) as client:
        answers = crowd(client, served.translator, ["a", "b", "crash secret", "crash secret 2"])
    assert all(a.status_code == (500 if "crash" in text else 200) for text, a in answers.items())
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text


def test_a_long_request_is_cut_into_batches_and_comes_back_in_order():
    texts = [f"line {number}" for number in range(3000)]
    with serving(served := direction()) as client:
        assert translate(client, texts).json()["translatedText"] == list(map(str.upper, texts))
    assert len(served.translator.batches) > 1


def test_a_correction_is_on_disk_when_acknowledged_and_applies_at_once(tmp_path):
    with serving(direction(memory=(memory := tmp_path / "m.tsv"))) as client:
        answer = client.post("/suggest", data={"q": "Page\t1.\nGo.", "s": "第1页。\n走。", **EN_ZH})
        assert answer.json() == {"success": True}
        assert lines(memory)[1:] == ["Page 1.\t第1页。", "Go.\t走。"]
        (line,) = client.post("/review", json={"q": "Page 2. Go!", **EN_ZH}).json()["lines"]
        assert [(s["translation"], s["origin"]) for s in line["sentences"]] == [
            ("第2页。", "memory"),
            ("GO!", "model"),
        ]
        for q, s in ("a", " "), ("a\nb", "c"), ("", ""):
            assert client.post("/suggest", json={"q": q, "s": s, **EN_ZH}).status_code == 400
