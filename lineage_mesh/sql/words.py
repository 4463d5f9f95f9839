"""Lists of keywords and function names, written as text so that they stay short."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
