"""Rendering an ask as a Slack message with buttons, and parsing a click on one of them into an answer."""

from collections.abc import Iterable, Iterator

from roost import views
from roost.core.facts import AskEnding
from roost.core.requests import Answer
from roost.core.signals import Json
from roost.core.text import short_id
from roost.errors import BadInput
from roost.slack import blocks, markup
from roost.slack.markup import clipped, escaped
from roost.store.slack import Post

MAX_SECTIONS = 3
# Beyond these, a card would exceed Slack's limits of 50 blocks and 25 buttons.
MAX_QUESTIONS, MAX_FIELDS, MAX_BUTTONS = 10, 30, 20
_HEADINGS = {"permission": "asks permission", "question": "has a question", "plan": "has a plan", "form": "has a form"}
_ALLOW_LABELS = {"plan": "Approve", "form": "Submit", "trust": "Trust"}
_DENY_LABELS = {"plan": "Reject", "form": "Decline", "question": "Decline", "dialog": "Close"}
_ANSWERED = {"allow": "Allowed", "always": "Always allowed", "deny": "Denied", "choice": "Answered"}
_ENDINGS: dict[AskEnding | None, str] = {
    "terminal": "Answered in the terminal",
    "refused": "Refused in the terminal, or interrupted",
    "unconfirmed": "The agent went on, and nothing shows whose answer it took",
    "withdrawn": "Withdrawn",
    "turn_ended": "Its turn has ended",
    "session_ended": "Its session has ended",
    None: "No longer open",
}


def posts(ask: views.Ask) -> Iterator[tuple[str, Post]]:
    """Yields the ask's card with its key, and then a file with the full text if the card had to shorten it."""
    detail = ask["detail"][: MAX_SECTIONS * markup.MAX_SECTION_CHARS]
    parts = markup.as_code(detail)  # even a plan, because rendered Markdown can hide text
    is_cut = detail != ask["detail"] or len(parts) > MAX_SECTIONS
    asker = f"A subagent of {ask['session']}" if ask["subagent"] else ask["session"]
    heading = f"{asker} {_HEADINGS.get(ask['kind'], 'shows a dialog')}"
    title = "" if ask["kind"] == "question" else clipped(ask["title"], 300)
    is_open = ask["ended_at"] is None
    emoji = ":raising_hand: " if is_open else ""
    card = [blocks.section(f"{emoji}*{heading}*\n{title}".strip()), *map(blocks.section, parts[:MAX_SECTIONS])]
    if is_cut:
        card.append(blocks.note(":warning: *This is shortened.* All of it is in the file below."))
    if is_open:
        card += _controls(ask)
    else:
        card += [*map(_question, ask["questions"][:MAX_QUESTIONS]), blocks.note(_describe_ending(ask))]
    summary = clipped(ask["questions"][0]["text"] if ask["questions"] else ask["detail"] or ask["title"], 300)
    yield f"ask/{ask['id']}", blocks.message(f"{heading if is_open else _describe_ending(ask)}: {summary}", card)
    if is_cut:
        yield f"ask/{ask['id']}/whole", Post("file", ask["detail"], target=f"ask-{ask['id']}.txt")


def answer(ask: views.Ask, action: str, inputs: Json) -> Answer:
    """Returns the answer for a click. `action` is the button's id, and `inputs` is the state of the card's fields."""
    verb, _, chosen = action.partition(":")
    given = {id: value for fields in inputs.values() for id, value in fields.items()}
    text = _typed_text(given.get("note"))
    match verb:
        case "allow":
            mode = _labels_for(ask["modes"], [chosen])[0] if chosen else None
            return Answer("allow", text, mode=mode, fields=_form_values(ask["form"], given) if ask["form"] else None)
        case "always":
            return Answer("always")
        case "deny":
            return Answer("deny", text)
        case "choice" if chosen and ask["questions"]:
            return Answer("choice", choices=(tuple(_labels_for(_labels(ask["questions"][0]), [chosen])),))
    return Answer("choice", choices=tuple(_choices(index, q, given) for index, q in enumerate(ask["questions"])))


def _controls(ask: views.Ask) -> list[Json]:
    """Returns the input fields and buttons of an open ask."""
    id, kind, allowed = ask["id"], ask["kind"], ask["answers"]
    if not allowed:
        return [blocks.note(f"This has to be answered in the terminal: `roost attach {escaped(ask['session'])}`")]
    fields = ask["form"]["properties"] if ask["form"] else {}
    above: list[Json] = []
    buttons: list[Json] = []
    if len(ask["questions"]) > MAX_QUESTIONS or len(fields) > MAX_FIELDS:
        above = [blocks.note("This is too large for Slack. Answer it on a board, or with `roost answer`.")]
    elif "choice" in allowed:
        above, buttons = _choice_controls(id, ask["questions"])
        buttons += [blocks.button("Pick all", "allow", id)] if "allow" in allowed else []
    elif "allow" in allowed and ask["modes"]:
        above = [blocks.field("note", "If you reject it, what should change?", blocks.text_input())]
        buttons = [blocks.button(f"Approve ({mode})", f"allow:{short_id(mode)}", id) for mode in ask["modes"]]
    elif "allow" in allowed:
        required = ask["form"]["required"] if ask["form"] else ()
        above = [_field(name, schema, name in required) for name, schema in fields.items()]
        buttons = [blocks.button(_ALLOW_LABELS.get(kind, "Allow"), "allow", id, "primary")]
    else:
        above = [*map(_question, ask["questions"]), blocks.note("Any other answer has to be given in the terminal.")]
    # Offer Always only if the whole list of what it grants fits on the card.
    if "always" in allowed and len(grants := markup.as_code("\n".join(ask["always"]))) == 1:
        above += [blocks.note("*Always* also allows, from now on:"), blocks.section(grants[0])]
        buttons.append(blocks.button("Always", "always", id))
    return [*above, blocks.actions([*buttons, blocks.button(_DENY_LABELS.get(kind, "Deny"), "deny", id, "danger")])]


def _choice_controls(id: str, questions: list[views.Question]) -> tuple[list[Json], list[Json]]:
    """Returns the blocks and the buttons for questions. A lone single-choice question has a button per option."""
    is_one_click = len(questions) == 1 and not questions[0]["multiple"] and len(questions[0]["options"]) <= MAX_BUTTONS
    above, buttons = [], []
    for index, question in enumerate(questions):
        options = {short_id(label): label for label in _labels(question)}
        above.append(_question(question))
        if is_one_click:
            buttons = [blocks.button(label, f"choice:{value}", id) for value, label in options.items()]
        elif options:
            picker = blocks.picker(options, multiple=question["multiple"])
            above.append(blocks.field(f"picks-{index}", "Pick any" if question["multiple"] else "Pick one", picker))
        if question["free_text"]:
            above.append(blocks.field(f"words-{index}", "Your own answer", blocks.text_input()))
    if not is_one_click or questions[0]["free_text"]:
        buttons.append(blocks.button("Send my own" if is_one_click else "Answer", "choice", id, "primary"))
    return above, buttons


def _question(question: views.Question) -> Json:
    described = (o for o in question["options"] if o["description"] or len(o["label"]) > blocks.MAX_LABEL_CHARS)
    lines = [f"• *{clipped(o['label'], 200)}* {clipped(o['description'], 300)}" for o in described]
    text = "\n".join([f"*{clipped(question['text'], 1000)}*", *lines])
    return blocks.section(markup.sections([markup.Fragment(text)])[0])


def _field(name: str, schema: Json, is_required: bool) -> Json:
    title = " · ".join(str(part) for part in (schema.get("title") or name, schema.get("description")) if part)
    values = _allowed_values(schema)
    element = blocks.picker({short_id(value): value for value in values}) if values else blocks.text_input()
    return blocks.field(f"field-{short_id(name)}", title, element, optional=not is_required)


def _allowed_values(schema: Json) -> list[str]:
    if isinstance(listed := schema.get("enum"), list):
        return list(map(str, listed))
    return ["yes", "no"] if schema.get("type") == "boolean" else []


def _form_values(form: Json, given: Json) -> Json:
    found = {}
    for name, schema in form["properties"].items():
        state = given.get(f"field-{short_id(name)}")
        if value := _typed_text(state) or next(iter(_labels_for(_allowed_values(schema), _selected(state))), None):
            found[name] = value
    return found


def _choices(index: int, question: views.Question, given: Json) -> tuple[str, ...]:
    """Returns the answer to one question. Typed text overrides a radio button, since Slack cannot clear one."""
    picked = _labels_for(_labels(question), _selected(given.get(f"picks-{index}")))
    text = _typed_text(given.get(f"words-{index}"))
    if not text:
        return tuple(picked)
    return (*picked, text) if question["multiple"] else (text,)


def _labels(question: views.Question) -> list[str]:
    return [option["label"] for option in question["options"]]


def _labels_for(labels: Iterable[str], values: list[str]) -> list[str]:
    """Returns the labels that these option values stand for.

    A value is a hash of its label rather than an index, so a click on an outdated card cannot select another option.
    """
    known = {short_id(label): label for label in labels}
    if not known.keys() >= set(values):
        raise BadInput("bad_answer", "that option is no longer available", "Nothing was changed.")
    return [known[value] for value in values]


def _selected(state: Json | None) -> list[str]:
    options = (state or {}).get("selected_options") or [(state or {}).get("selected_option")]
    return [option["value"] for option in options if option]


def _typed_text(state: Json | None) -> str | None:
    return ((state or {}).get("value") or "").strip() or None


def _describe_ending(ask: views.Ask) -> str:
    if ask["ending"] != "answered" or not (given := ask["answer"]):
        return _ENDINGS[ask["ending"]]
    details = "; ".join(filter(None, [*map(", ".join, given["choices"]), given["mode"], given["message"]]))
    who = escaped(f"{_ANSWERED[given['answer']]} by {ask['answered_by']}, from {ask['answered_via']}")
    return f"{who} ({clipped(details, 500)})" if details else who
