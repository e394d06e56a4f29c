"""Device names stay text in a terminal too."""


def plain(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
