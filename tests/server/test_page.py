import shutil

import pytest
from helpers import lines, write
from playwright.sync_api import expect, sync_playwright
from serving import KEY, direction, serving

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
MARKUP = "<img src=x onerror=document.title=1>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def memory(tmp_path):
    return write(tmp_path / "m.tsv", ["Open the red file.\t打开红色文件。"])


@pytest.fixture
def client(memory):
    english = direction(memory=memory, terms=[("disk", "DISK"), ("img", MARKUP)])
    with serving(english, direction("zh", "ug"), direction("mn-Mong"), direction("ug", "zh")) as it:
        yield it


@pytest.fixture
def visit(browser):
    """Opens a page, which must raise no error and ask nothing of any other server."""
    faults = []

    def visit(client, path="/", **options):
        url, page = str(client.base_url), browser.new_page(**options)
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.goto(url + path)
        expect(page.locator("option, .endpoint").first).to_be_attached()
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


def test_doubts_terms_and_near_matches_are_shown(visit, client):
    page = visit(client)
    page.fill("#source", "Check the disk. It is maybe full. Open the old file.")
    expect(page.locator("#translation mark")).to_have_text(["IT IS MAYBE FULL."])
    expect(page.locator("#sentence-1 mark.term")).to_have_text(["disk", "DISK"])
    expect(page.locator(".reason")).to_have_text(
        ["The model is unsure", "Has words the model doesn’t know"]
    )
    expect(page.locator("#sentence-3 .match")).to_contain_text("打开红色文件。89% match")
    expect(page.locator("mark.different")).to_have_text(["red"])
    page.get_by_role("button", name="Edit from this").click()
    expect(page.locator(".editor textarea")).to_have_value("打开红色文件。")
    page.check("#only-doubtful")
    expect(page.locator(".sentence > .source")).to_have_text(["It is maybe full."])


def test_the_words_that_an_estimator_doubts_are_underlined(visit, client):
    page = visit(client)
    page.fill("#source", "🙂 An odd disk. Not even. So odd.")
    expect(page.locator("u.check")).to_have_text(["ODD", "ODD"])
    expect(page.locator(".sentence > .target")).to_have_text(
        ["🙂 AN ODD DISK.", "NOT EVEN.", "SO ODD."]
    )


def test_a_sentence_is_corrected_by_keyboard_alone(visit, client, memory):
    page = visit(client)
    page.keyboard.type("It is maybe so. Yes.")
    expect(page.locator(".sentence")).to_have_count(2)
    for _ in range(8):
        if not page.locator(".correct:focus").count():
            page.keyboard.press("Tab")
    for key in ("Enter", "Escape", "Enter", "Control+a"):
        page.keyboard.press(key)
    page.keyboard.insert_text("也许吧。")
    page.keyboard.press("Enter")
    expect(page.locator("#translation")).to_have_text("也许吧。 YES.")
    expect(page.locator("#sentence-1")).to_contain_text("From memory")
    expect(page.locator("#sentence-1 .correct")).to_be_focused()
    assert lines(memory)[-1] == "It is maybe so.\t也许吧。"


def correct_first(page, text):
    page.click("#sentence-1 .correct")
    page.fill(".editor textarea", text)
    page.keyboard.press("Enter")


def test_a_correction_that_needs_its_whole_line_asks_for_it(visit, client):
    page = visit(client)
    page.fill("#source", "Go <b>on</b>. Yes.")
    correct_first(page, "<b>继续</b>。")
    expect(page.locator(".editor textarea")).to_have_value("<b>继续</b>。 YES.")
    page.keyboard.press("Enter")
    expect(page.locator("#translation")).to_have_text("<b>继续</b>。 YES.")


def test_a_correction_that_is_not_stored_stays_in_its_editor(visit, client, memory):
    page = visit(client)
    page.fill("#source", "Yes.")
    memory.unlink()
    memory.parent.rmdir()
    correct_first(page, "是。")
    expect(page.locator(".editor .problem")).to_contain_text("can't write to the memory")
    expect(page.locator(".editor textarea")).to_have_value("是。")


def test_markup_stays_text_everywhere(visit, client):
    page = visit(client)
    page.fill("#source", MARKUP)
    correct_first(page, f"{MARKUP}!")
    expect(page.locator("#translation")).to_have_text(f"{MARKUP}!")
    page.fill("#source", f"{MARKUP}?")
    expect(page.locator(".match .target")).to_have_text(f"{MARKUP}!")
    page.set_input_files("#file", {"name": f"{MARKUP}.txt", "mimeType": "a/b", "buffer": b"a"})
    expect(page.locator("#file-name")).to_have_text(f"{MARKUP}.txt")
    assert (page.locator("main img").count(), page.title()) == (0, "fairseq-ext")


def test_a_dropped_file_is_reviewed_corrected_and_downloaded(visit, client):
    page = visit(client)
    dropped = page.evaluate_handle("""() => {
        const data = new DataTransfer();
        data.items.add(new File(["# maybe\\n\\nyes\\n"], "notes.md"));
        return data;
    }""")
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator(".doubtful > .source")).to_have_text(["maybe"])
    correct_first(page, "也许")
    expect(page.locator("#status")).to_have_text("Saved to memory")
    with page.expect_download() as started:
        page.click("#download")
    assert started.value.suggested_filename == "notes.zh.md"
    assert started.value.path().read_text("utf-8") == "# 也许\n\nYES\n"


def test_each_script_runs_its_own_way_on_a_phone_in_chinese(visit, client):
    page = visit(client, locale="zh-CN", viewport={"width": 360, "height": 700})
    for language, text, side, style in (
        ("维吾尔语", "سالام دۇنيا " * 30, "source", ("direction", "rtl")),
        ("汉语", "你好" * 99, "target", ("direction", "rtl")),
        ("蒙古语（传统蒙古文）", "ᠮᠣᠩᠭᠣᠯ " * 99, "source", ("writing-mode", "vertical-lr")),
    ):
        page.select_option("#source-language", label=language)
        page.fill("#source", text)
        expect(page.locator("#translation")).to_have_text(text)
        expect(page.locator("#source" if side == "source" else "#translation")).to_have_css(*style)
        expect(page.locator(f".sentence > .{side}")).to_have_css(*style)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("h2")).to_have_text("逐句审校")
    page.click("#interface")
    expect(page.locator("h2")).to_have_text("Sentences")


def test_the_page_asks_for_the_key(visit):
    with serving(api_key=KEY) as client:
        page = visit(client)
        page.fill("#key", "wrong")
        page.keyboard.press("Enter")
        page.fill("#source", "yes")
        expect(page.locator("#problem")).to_have_text("That API key was not accepted.")
        page.fill("#key", KEY)
        page.keyboard.press("Enter")
        expect(page.locator("#translation")).to_have_text("YES")


def test_the_docs_can_try_an_endpoint(visit, client):
    form = visit(client, "/docs").locator(".endpoint").first
    for name, value in {"q": "yes", "source": "en", "target": "zh"}.items():
        form.get_by_label(name, exact=True).fill(value)
    form.get_by_role("button").click()
    expect(form.locator("pre")).to_contain_text('"translatedText": "YES"')
