import html
import re


def text_of(page):
    """The words of an HTML file, with single spaces between them."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.read_text(encoding="utf-8"))).split())
