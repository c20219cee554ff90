import pytest
from playwright.sync_api import expect

from apex_tf.serving.server.playground import highlighted


@pytest.fixture
def page(browser, server):
    """Every test also shows that the page raises no error and asks no other server."""
    page, errors, urls = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.url)
    yield page
    page.close()
    assert not errors
    assert all(url.startswith(f"{server.url}/") for url in urls)


def add(page, keywords):
    page.get_by_label("Keywords", exact=True).fill(keywords)
    page.keyboard.press("Enter")


def marks(page):
    return page.locator("#texts li:first-child mark")


def test_dragging_a_keyword_reorders_the_highlighted_text(page):
    add(page, "linen, 1,000 stitches, navy")
    expect(marks(page)).to_have_text(["linen", "1,000 stitches", "navy"])
    navy, linen = (page.get_by_role("button", name=name, exact=True) for name in ("navy", "linen"))
    navy.drag_to(linen)
    expect(marks(page)).to_have_text(["navy", "linen", "1,000 stitches"])


def test_the_keyboard_alone_adds_moves_removes_and_slides(page):
    expect(page.get_by_label("Keywords", exact=True)).to_be_focused()
    page.keyboard.type("linen | shirt | navy\n")
    for key in ("Tab", "Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(marks(page)).to_have_text(["shirt", "navy", "linen"])
    page.keyboard.press("Delete")
    expect(marks(page)).to_have_text(["shirt", "navy"])
    with page.expect_request(lambda request: (request.post_data_json or {}).get("diversity") == 0.55):
        for key in ("Tab", "Tab", "Tab", "ArrowRight"):
            page.keyboard.press(key)
    page.keyboard.press("Home")
    expect(page.get_by_label("Variants")).to_be_disabled()
    expect(page.locator("#status")).to_be_empty()


def test_markup_stays_text(page):
    markup = ["<img src=x>", "<b>&amp;</b>", "a.*("]
    add(page, " | ".join(markup))
    expect(marks(page)).to_have_text(markup)
    expect(page.locator("#keywords .handle")).to_have_text(markup)
    expect(page.locator("img, b")).to_have_count(0)


def test_a_refusal_is_shown(page):
    add(page, "a" * 201)
    expect(page.locator("#status")).to_contain_text("more than 200 characters")


def test_a_label_is_highlighted_only_where_the_text_has_it():
    parts = highlighted("Linen, 😀 nonlinen size=M.", ["material=linen", "size=M"])
    assert [tuple(part.values()) for part in parts] == [
        ("Linen", 0),
        (", 😀 nonlinen ", None),
        ("size=M", 1),
        (".", None),
    ]


@pytest.mark.parametrize("body", [{}, {"keywords": {"a": 1}}, {"keywords": "a", "num": "x"}, {"context": [[]]}])
def test_a_bad_request_to_the_page_s_own_call_is_refused(server, body):
    assert server.http("/playground/write", body)[0] == 400
