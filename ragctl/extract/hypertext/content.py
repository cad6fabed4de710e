"""Parses a page, and takes out what is not its text: menus, contents lists and struck-out words."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_NOT_CONTENT = """
    script, style, noscript, template, svg, iframe, select, nav, rt, rp, annotation, body > footer,
    [hidden]:not([role=tabpanel], [hidden=until-found]),
    [role=navigation], [role=search], [role=contentinfo], [role=doc-toc],
    button:not(:is(h1, h2, h3, h4, h5, h6, dt, summary) *, [aria-expanded]),
    .navheader, .navfooter, .navbar, .navbox, .breadcrumb, .breadcrumbs, div#footer,
    :is(div, ul, ol, dl, table):is(.toc, #toc, #TOC, .table-of-contents, .toctree-wrapper, .list-of-tables),
    a.headerlink, a.id_link, .mw-editsection, .mw-portlet, sup.reference,
    del, s, strike, [style*=line-through]"""
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|a)\b([^<>]*)/>")
_MIN_CONTENTS_LINKS = 3
_LETTER = re.compile(r"[^\W\d_]")


def parse(markup: str) -> LexborHTMLParser:
    # To an HTML parser, XHTML's <title/> never closes and swallows the page.
    return LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", markup))


def content(tree: LexborHTMLParser) -> LexborNode | None:
    # Each node once, and children first: a removed node must not be touched again.
    unwanted = {node.mem_id: node for node in tree.css(_NOT_CONTENT)}
    for node in reversed(unwanted.values()):
        node.decompose(recursive=False)
    mains = tree.css("main") or tree.css("[role=main]")
    return mains[0] if len(mains) == 1 else tree.body


def is_contents(listing: LexborNode) -> bool:
    """Whether all the words of a list are links to parts of a page."""
    links = listing.css("a[href*='#']:not([href*='//'])")
    if len(links) < _MIN_CONTENTS_LINKS:
        return False
    return sum(len(_LETTER.findall(link.text())) for link in links) == len(_LETTER.findall(listing.text()))
