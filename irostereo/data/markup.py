"""XML and HTML, parsed without reading any file or address that a document names."""

import re

from lxml import etree

from irostereo.errors import DataError

_BLOCKS = ("p", "div", "li", "tr", "blockquote", "pre", "h1", "h2", "h3", "h4", "h5", "h6")
_LINE_END = re.compile(rf"<(?=(?i:br\b|/(?:{'|'.join(_BLOCKS)})>))")


def parse_xml(content: bytes, origin: str) -> etree._Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg).splitlines()[0]
        raise DataError(f"{origin}, line {error.lineno}: malformed XML: {cause}") from error


def html_text(markup: str) -> str:
    """The words that a browser would show, with their line breaks."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    # The HTML parser, unlike lxml's setters, takes control characters.
    broken = _LINE_END.sub("\n<", markup)
    root = etree.fromstring(f"<body>{broken}".encode(errors="replace"), parser)
    etree.strip_elements(root, "script", "style", with_tail=False)
    return "".join(root.itertext()).strip()
