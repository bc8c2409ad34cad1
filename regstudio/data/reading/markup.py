"""Parsing XML that comes from a user's file."""

from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from regstudio.data import limits
from regstudio.feedback.errors import InputError


class _LocalNameBuilder(TreeBuilder):
    """Builds a tree whose names have no namespaces."""

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        local = {_local(name): value for name, value in attributes.items()}
        return super().start(_local(tag), local)

    def end(self, tag: str, /) -> Element:
        return super().end(_local(tag))


def parse_xml(data: bytes) -> Element:
    """Parse a document. No entity is expanded or fetched, as none may be declared."""
    limits.check_limit(len(data), limits.MOST_XML_BYTES, "bytes of XML")
    # Given the encoding, the parser can see no declaration that this search does not.
    if b"<!DOCTYPE" in data or b"\0" in data:
        raise InputError("Its XML declares a document type, or is not in UTF-8.")
    parser = XMLParser(target=_LocalNameBuilder(), encoding="utf-8")
    try:
        parser.feed(data)
        root: Element = parser.close()
    except ParseError as error:
        raise InputError(f"Its XML is damaged ({error}).") from None
    return root


def _local(name: str) -> str:
    return name.rpartition("}")[2]
