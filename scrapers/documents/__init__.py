"""From the bytes of a PDF, a web page or a text to lines with their places. Nothing here knows CNCERT."""


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def text_of(data: bytes) -> str:
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "gb18030"]).unicode_markup or ""
