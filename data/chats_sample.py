"""The sample `chats`: conversations made by rule from the sentences of the sample `text`."""

import csv
import json
import random
from pathlib import Path

FIRST = [
    ("What is 2 + 3?", "It is 5.", "Say that in Greek.", "Είναι πέντε."),
    ("你好", "你好！", "ありがとう", "どういたしまして 🙂"),
]


def turns_about(sentence: str, author: str, rng: random.Random) -> list[str]:
    words = sentence.split()
    follow_ups = [
        ("How many words does it have?", f"It has {len(words)} words."),
        ("Write it in capitals.", sentence.upper()),
        ("Write its words backwards.", " ".join(reversed(words))),
    ]
    chosen = rng.sample(follow_ups, rng.choice([0, 0, 1, 3]))
    return [f"Who wrote this? {sentence}", f"{author}.", *(one for pair in chosen for one in pair)]


def make_chats(folder: Path, sentences: Path) -> None:
    rng = random.Random("chats")
    with sentences.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:199]
    folder.mkdir(parents=True)
    with (folder / "chats.jsonl").open("w", encoding="utf-8", newline="\n") as file:
        for turns in [*FIRST, *(turns_about(sentence, author, rng) for sentence, author in rows)]:
            messages = [
                {"role": ("user", "assistant")[number % 2], "content": content}
                for number, content in enumerate(turns)
            ]
            file.write(json.dumps({"messages": messages}, ensure_ascii=False) + "\n")
