"""Renders the output of `tmux capture-pane -e` as a web page, for a screenshot."""

import html

from rich.ansi import AnsiDecoder
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import TerminalTheme

_COLOURS = (
    "1b1e25 f07178 98d28b e9c46a 7aa7f7 c99cf0 6fcfdb c5cad6 5a6272 f58f95 b0e0a5 f1d48f 9bbdf9 d7b5f4 94dce5 ffffff"
)
_PALETTE = [tuple(bytes.fromhex(colour)) for colour in _COLOURS.split()]
DARK = TerminalTheme((20, 22, 27), (214, 218, 227), _PALETTE[:8], _PALETTE[8:])
# Each character gets a box of fixed width, because a glyph from a fallback font can have a different width.
_PAGE = """<!doctype html><meta charset="utf-8"><style>
body {{ margin: 0; font: 15px/20px "JetBrains Mono", monospace }}
main {{ display: inline-block; padding: 12px 10px; background: {background} }}
p {{ margin: 0; height: 20px; width: {width}px; display: flex; white-space: pre }}
span {{ flex: none; width: 9px }}
</style><main>{rows}</main>"""


def page(capture: str, columns: int, theme: TerminalTheme = DARK) -> str:
    decoder, console, rows = AnsiDecoder(), Console(), []
    for line in capture.removesuffix("\n").split("\n"):
        runs = decoder.decode_line(line).render(console)
        rows.append("".join(_cell(char, run.style or Style(), theme) for run in runs for char in run.text))
    return _PAGE.format(
        background=theme.background_color.hex, width=columns * 9, rows="".join(f"<p>{row}</p>" for row in rows)
    )


def _cell(char: str, style: Style, theme: TerminalTheme) -> str:
    foreground = style.color.get_truecolor(theme).hex if style.color else theme.foreground_color.hex
    background = (
        style.bgcolor.get_truecolor(theme, foreground=False).hex if style.bgcolor else theme.background_color.hex
    )
    foreground, background = (background, foreground) if style.reverse else (foreground, background)
    css = [
        f"color:{foreground}{'99' if style.dim else ''}",
        f"background:{background}",
        f"width:{cell_len(char) * 9}px",
    ]
    css += ["font-weight:bold"] * bool(style.bold) + ["font-style:italic"] * bool(style.italic)
    return f'<span style="{";".join(css)}">{html.escape(char)}</span>'
