"""The sample `text`: sentences from three books in the public domain, labelled by their author."""

import csv
import random
import re
from pathlib import Path

# For each author: the file, and the first words of the work itself.
BOOKS = {
    "Carroll": ("alice29.txt", "Alice was beginning"),
    "Milton": ("plrabn12.txt", "Of Man's first disobedience"),
    "Shakespeare": ("asyoulik.txt", "As I remember, Adam"),
}
SENTENCES_EACH = 600
FEWEST_WORDS, MOST_WORDS = 4, 45


def sentences_of(book: str) -> list[str]:
    """Return the distinct sentences, without speakers, stage directions and quotation marks."""
    book = re.sub(r"(?m)^[^\t\n]+\t", "", book)  # in the play, a tab follows the speaker's name
    book = re.sub(r"\[[^]]*\]", "", book)
    book = re.sub(r"[`\"]|(?<=[.,;:!?-])'", "", book)
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(book.split()))
    plain = [
        sentence
        for sentence in sentences
        if re.fullmatch(r"[A-Z][A-Za-z ,;:'!?-]+[.!?]", sentence)
        and not re.search(r"[A-Z]{3}|Book [IVX]", sentence)  # headings
        and FEWEST_WORDS <= len(sentence.split()) <= MOST_WORDS
    ]
    return sorted(set(plain))


def make_text(folder: Path, books: Path) -> None:
    """Write sentences.csv. `books` is the folder tests/testdata of Brotli's source archive."""
    generator = random.Random("text")
    rows = []
    for author, (name, first_words) in BOOKS.items():
        book = (books / name).read_text(encoding="ascii")
        sentences = sentences_of(book[book.index(first_words) :])
        rows += [(sentence, author) for sentence in generator.sample(sentences, SENTENCES_EACH)]
    generator.shuffle(rows)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "sentences.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("sentence", "author"), *rows])
