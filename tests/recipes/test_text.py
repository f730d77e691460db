"""Lesson 25's recipe for a table of texts."""

import csv
import io
import json

import pandas as pd
import pytest
import torch

from .making import paste

tokenizers = pytest.importorskip("tokenizers")
pytest.importorskip("soundfile")  # the lesson's other recipe is pasted too
pytest.importorskip("soxr")


@pytest.fixture(scope="module")
def recipe():
    return paste(25)


@pytest.fixture
def load(recipe):
    def load(texts, labels=None, tokenizer=None, **options):
        table = pd.DataFrame({"text": texts, "label": labels or ["cat"] * len(texts)})
        tokenizer = tokenizer or recipe["fit_tokenizer"](["the cat"])
        return recipe["text_loader"](table, list(dict.fromkeys(table.label)), tokenizer, **options)

    return load


def compiled(tokenizer):
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def tokens_of(loader, tokenizer):
    id_to_token = compiled(tokenizer).id_to_token
    return [
        [id_to_token(number) for number in row[is_real].tolist()]
        for ids, mask, _ in loader
        for row, is_real in zip(ids, mask, strict=True)
    ]


def pretrained():
    """Return a tokenizer like a pretrained one: it adds tokens, it pads, and 0 is no padding."""
    words = ["<s>", "<pad>", "</s>", "<unk>", "the", "cat", "dog"]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    settings = json.loads(tokenizer.to_str())
    settings["post_processor"] = {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
    settings["padding"] = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 1}
    settings["padding"] |= {"pad_type_id": 0, "pad_token": "<pad>", "pad_to_multiple_of": None}
    return tokenizers.Tokenizer.from_str(json.dumps(settings))


def test_each_text_keeps_its_label_and_only_training_is_shuffled(recipe):
    lengths = list(range(1, 41))
    table = pd.DataFrame({"text": ["a " * n for n in lengths], "label": [n % 2 for n in lengths]})
    table.index = table.index[::-1]  # as after a split
    tokenizer = recipe["fit_tokenizer"](table["text"])
    for train in [False, True]:
        [(ids, mask, labels)] = recipe["text_loader"](
            table, [1, 0], tokenizer, train, batch_size=40
        )
        found = mask.sum(dim=1)
        assert ids.dtype == torch.int64 and not ids[~mask].any()
        assert torch.equal(labels, 1 - found % 2)
        assert sorted(found.tolist()) == lengths and (found.tolist() != lengths) == train


def test_common_words_are_whole_rare_ones_are_spelled_and_the_unknown_counted(recipe, load, capsys):
    tokenizer = recipe["fit_tokenizer"](["The cat", "the dog"])
    found = tokens_of(load(["THE cod", "the zebra"], tokenizer=tokenizer), tokenizer)
    assert found == [["the", "c", "##o", "##d"], ["the", "[UNK]"]]
    assert "1 with [UNK]" in capsys.readouterr().out


@pytest.mark.parametrize("text", ["Niño, café!", "这部电影很好", "यह अच्छा है", "good😀 a_b 3.5%"])
def test_any_script_is_spelled_in_full(recipe, load, text):
    tokenizer = recipe["fit_tokenizer"]([text])
    [tokens] = tokens_of(load([text], tokenizer=tokenizer), tokenizer)
    assert "".join(tokens).replace("##", "") == text.lower().replace(" ", "")


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_given_tokenizer_keeps_its_end_token_and_its_padding_id(load, is_compiled, capsys):
    tokenizer = compiled(pretrained()) if is_compiled else pretrained()
    texts = ["the cat the dog the", "dog", "the cat cat"]
    [(ids, mask, _)] = load(texts, tokenizer=tokenizer, pad_token="<pad>", max_length=5)
    assert ids.tolist() == [[0, 4, 5, 4, 2], [0, 6, 2, 1, 1], [0, 4, 5, 5, 2]]
    assert mask.sum(dim=1).tolist() == [5, 3, 5] and "1 cut" in capsys.readouterr().out


def test_the_padding_id_is_never_guessed(load):
    with pytest.raises(ValueError, match="pad_token="):
        load(["the cat"], tokenizer=pretrained())


def test_a_saved_tokenizer_gives_the_same_tokens(recipe, load, tmp_path):
    tokenizer = recipe["fit_tokenizer"](["the cat", "the dog"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert tokens_of(load(["The at"], tokenizer=saved), tokenizer) == [["the", "a", "##t"]]


@pytest.mark.parametrize("text", ["", "  ", None, float("nan")])
def test_a_row_with_no_text_is_named(load, text):
    with pytest.raises(ValueError, match="Row 1 "):
        load(["the cat", text])


def test_stray_quotes_lose_no_row(load):
    rows = [f"text {number},cat" for number in range(30)]
    rows[4], rows[10] = '"so good,cat', 'so bad",cat'
    file = "\n".join(["text,label", *rows])
    with pytest.raises(ValueError, match="Row 4 .*quoting=csv.QUOTE_NONE"):
        load(pd.read_csv(io.StringIO(file))["text"])
    assert len(load(pd.read_csv(io.StringIO(file), quoting=csv.QUOTE_NONE)["text"]).dataset) == 30


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (["Cat", "cat", "dog"], "cat"),
        (["cat", "cat ", "dog"], "cat"),
        (["1", "2", "#N/A"], "#n/a"),
        (["cat", "dog", ""], ""),
        (["ball", "flower", "ball flower"], "ball flower"),
        (["ball", "flower", "flower, ball"], "flower, ball"),
    ],
)
def test_labels_that_are_not_classes_are_named(load, labels, named):
    with pytest.raises(ValueError, match=f"'{named}'"):
        load(["the cat"] * 3, labels)


def test_labels_are_numbered_by_classes_alone(recipe):
    classes = ["good", "very good", "bad"]
    assert recipe["number_labels"](["bad", "very good"], classes) == [2, 1]
    with pytest.raises(ValueError, match="awful"):
        recipe["number_labels"](["awful"], classes)
