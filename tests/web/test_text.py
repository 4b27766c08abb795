"""What an agent writes stays text."""

from playwright.sync_api import expect

from support.model_steps import bash, call, say
from web.browsing import PHONE, stand_in

TRICKS = [
    "<img src=x onerror=alert(1)>",
    "<script>alert(1)</script>",
    "<!-- a comment -->",
    "[your bank](javascript:alert(1))",
    "[https://good.example](https://evil.example)",
    "![a picture](https://evil.example/seen.png)",
    "[hidden]: https://evil.example",
    "https://good.example@evil.example/",
    "&#x202e;",
]


def test_markup_links_and_invisible_characters_take_no_effect(world, board):
    a, page = stand_in(world), board.open("sessions/a")
    a.answer_to(world.play("p", say("\n\n".join([*TRICKS, "**bold** a\x1b[2K\u202eb 👩‍💻"]))))
    expect(page.locator(".prose p")).to_have_text([*TRICKS, "bold a\\x1b[2K\\u202eb 👩‍💻"])
    tags = page.locator(".prose *").evaluate_all("(all) => all.map((each) => each.tagName)")
    assert set(tags) == {"P", "A", "STRONG"}
    links = page.locator(".prose a").evaluate_all("(all) => all.map((a) => [a.textContent, a.getAttribute('href')])")
    assert all(shown == target for shown, target in links)
    expect(page.locator(".prose p", has_text="@").get_by_role("link")).to_have_count(0)

    a.answer_to(world.play("table", say("| a |\n|---|\n| b | a spare cell |")))
    board.shows("a spare cell")
    a.send(world.play("ask", call(bash("touch <b>x</b> #\u202egnp.txt"))))
    expect(page.locator(".ask pre")).to_have_text("touch <b>x</b> #\\u202egnp.txt")


def test_a_megabyte_comes_a_page_at_a_time(world, visit):
    a, board = stand_in(world), visit(**PHONE)
    frames = []
    board.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    board.page.reload()
    a.answer_to(world.play("p", say("*a **b" * 100_000 + "\n-" * 200_000)))
    expect(board.row("a")).to_contain_text("*a b")
    assert 0 < max(map(len, frames)) < 10_000
    assert board.overflows() == []
    board.row("a").tap()
    board.button("Show more: 980,000 characters not shown").tap()
    board.shows("960,000 characters not shown")
    assert board.overflows() == []
