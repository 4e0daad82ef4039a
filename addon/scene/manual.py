"""The manual as web pages, which any system can open. Blender has no Markdown library."""

import functools
import html
import re
from collections.abc import Iterator
from pathlib import Path

from ..core import files
from .profile import user_folder

MANUAL, INDEX = Path(__file__).parents[2] / "docs", "index.md"
STYLE = """
:root { color-scheme: light dark; }
body { font: 16px/1.55 system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em; }
img { max-width: 100%; } table { border-collapse: collapse; } pre { overflow: auto; padding: 1em; }
td, th { border-bottom: 1px solid #8885; padding: .3em .6em; text-align: left; }
pre, :not(pre) > code { background: #8882; border-radius: 4px; } pre { font-size: 13px; }
"""
SPAN = re.compile(r"`([^`]+)`|(!?)\[([^\]]*)\]\(([^)]+)\)|\*\*(.+?)\*\*|\*(\S.*?)\*", re.DOTALL)
ITEM = r"(?m)^(?:-|\d+\.) "


def write_pages() -> Path:
    """Gives the first. They go in the profile, since the extension's folder may be read-only."""
    folder = user_folder("manual", create=True)
    pages = {folder / f"{source.stem}.html": source for source in MANUAL.glob("*.md")}
    files.write_all({path: functools.partial(_write, source) for path, source in pages.items()})
    return folder / "index.html"


def _write(source: Path, path: Path) -> None:
    path.write_text(_page_of(source), "utf-8")


def _page_of(source: Path) -> str:
    """It knows only the Markdown that the manual uses. Pictures stay where they are."""
    parts = re.split(r"(?m)^```\w*\n", source.read_text("utf-8"))
    body = [
        f"<pre>{html.escape(part)}</pre>" if index % 2 else "\n".join(_blocks(part, source.parent))
        for index, part in enumerate(parts)
    ]
    head = f'<!doctype html><meta charset="utf-8"><title>Traverse</title><style>{STYLE}</style>'
    return "\n".join([head, '<a href="index.html">Contents</a>' * (source.name != INDEX), *body])


def _blocks(text: str, folder: Path) -> Iterator[str]:
    for block in filter(None, (each.strip() for each in text.split("\n\n"))):
        if heading := re.fullmatch(r"(#+) (.*)", block):
            tag, anchor = f"h{len(heading[1])}", html.escape(heading[2].lower().replace(" ", "-"))
            yield f'<{tag} id="{anchor}">{_spans(heading[2], folder)}</{tag}>'
        elif block.startswith("|"):
            head, _, *rows = block.splitlines()
            lines = [_row(head, "th", folder), *(_row(row, "td", folder) for row in rows)]
            yield f"<table>{''.join(lines)}</table>"
        elif re.match(ITEM, block):
            tag = "ul" if block[0] == "-" else f'ol start="{block.partition(".")[0]}"'
            items = (f"<li>{_spans(item, folder)}" for item in re.split(ITEM, block)[1:])
            yield f"<{tag}>{''.join(items)}</{tag[:2]}>"
        else:
            yield f"<p>{_spans(block, folder)}</p>"


def _row(line: str, tag: str, folder: Path) -> str:
    cells = (cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1])
    return "<tr>" + "".join(f"<{tag}>{_spans(cell, folder)}" for cell in cells)


def _spans(text: str, folder: Path) -> str:
    def marked_up(match: re.Match[str]) -> str:
        code, is_picture, words, target, bold, slanted = match.groups()
        if is_picture:
            return f'<img alt="{words}" src="{(folder / target).as_uri()}">'
        if target:
            link = re.sub(r"\.md\b", ".html", target)
            return f'<a href="{link}">{SPAN.sub(marked_up, words)}</a>'
        tag = "code" if code else "b" if bold else "i"
        return f"<{tag}>{code or bold or slanted}</{tag}>"

    return SPAN.sub(marked_up, html.escape(text))
