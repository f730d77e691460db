"""Lesson 25's recipe for a CSV of texts."""

import csv
import json
import pickle

import pytest
import torch

from .making import paste

tokenizers = pytest.importorskip("tokenizers")
pytest.importorskip("soundfile")  # the lesson's other recipe is pasted too
pytest.importorskip("soxr")

ROWS = [(f"the {word} {number}", word) for word in ("cat", "dog") for number in range(10)]


@pytest.fixture(scope="module")
def recipe():
    return paste(25)


def write(path, rows, header=("review", "kind"), encoding="utf-8", **options):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **options).writerows([header, *rows])
    return path


@pytest.fixture
def load(recipe, tmp_path):
    def load(rows, val_rows=None, **options):
        if val_rows:
            options["val_path"] = write(tmp_path / "val.csv", val_rows)
        return recipe["text_loaders"](write(tmp_path / "a.csv", rows), "review", "kind", **options)

    return load


def spelled(recipe, loader, classes, tokenizer):
    """Return each text, without its spaces, and its label, as the batches hold them."""
    encoder, found = recipe["unpadded_encoder"](tokenizer), []
    for ids, mask, labels in loader:
        assert ids.dtype == labels.dtype == torch.int64
        for row, is_real, label in zip(ids, mask, labels, strict=True):
            pieces = [encoder.id_to_token(number) for number in row[is_real].tolist()]
            found.append(("".join(pieces).replace("##", ""), classes[label]))
    return found


def pretrained():
    """Return a tokenizer like a pretrained one: it adds tokens, pads and cuts, and 0 is no pad."""
    words = ["<s>", "<pad>", "</s>", "<unk>", "the", "cat", "dog"]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    settings = json.loads(tokenizer.to_str())
    settings["post_processor"] = {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
    settings["padding"] = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 1}
    settings["padding"] |= {"pad_type_id": 0, "pad_token": "<pad>", "pad_to_multiple_of": None}
    settings["truncation"] = {"max_length": 3, "strategy": "LongestFirst", "stride": 0}
    settings["truncation"] |= {"direction": "Right"}
    return tokenizers.Tokenizer.from_str(json.dumps(settings))


def test_every_text_keeps_its_label_and_each_class_is_in_validation(recipe, load):
    rows = [(f"the {'a' * number} {word}", word) for word in ("cat", "dog") for number in range(10)]
    train, val, *rest = load(rows, batch_size=3)
    train_rows, val_rows = spelled(recipe, train, *rest), spelled(recipe, val, *rest)
    assert sorted(train_rows + val_rows) == sorted((a.replace(" ", ""), b) for a, b in rows)
    assert [label for _, label in val_rows] == ["cat", "cat", "dog", "dog"]


def test_the_tokenizer_knows_only_the_training_texts(recipe, load, capsys):
    _, val, *rest = load(ROWS, [("the goat", "cat"), ("zebra zebra zebra", "dog")])
    assert spelled(recipe, val, *rest) == [("thegoat", "cat"), ("[UNK]" * 3, "dog")]
    assert recipe["unpadded_encoder"](rest[1]).token_to_id("goat") is None
    assert "validation: 2 texts, 0 cut to 256 tokens, 1 with [UNK]" in capsys.readouterr().out


def test_a_seed_fixes_everything_and_leaves_the_global_generator(load):
    state = torch.get_rng_state()
    runs = [load(ROWS, seed=seed) for seed in (0, 0, 1)]
    first, again, other = (next(iter(run[0]))[0].tolist() for run in runs)
    assert first == again != other and torch.equal(state, torch.get_rng_state())
    assert pickle.loads(pickle.dumps(runs[0][0].dataset)) == runs[1][0].dataset


def test_empty_texts_are_counted_and_na_is_text(recipe, load, capsys):
    rows = [("NA", "None"), ("null", "NA"), ("007", "NA"), ("", "NA"), ("  ", "")]
    _, val, *rest = load(rows, rows)
    assert spelled(recipe, val, *rest) == [("na", "None"), ("null", "NA"), ("007", "NA")]
    said = capsys.readouterr().out
    assert "Read 5 rows, and left out 2" in said and "Kept 2 texts such as NA" in said
    assert "A leak! Texts on both sides: 3" in said


@pytest.mark.parametrize("text", ["Niño, café!", "这部电影很好", "यह अच्छा है", "good😀 a_b 3.5%"])
def test_any_script_is_spelled_in_full(recipe, load, text):
    _, val, *rest = load([*ROWS, (text, "cat")], [(text, "cat")])
    assert spelled(recipe, val, *rest) == [(text.lower().replace(" ", ""), "cat")]


@pytest.mark.parametrize(
    "text", ["मुझे किताब पसंद नहीं ।", "படம் நன்றாக", "ไม่ดี", "فِيلْمٌ جَمِيلٌ", "tie\u0302\u0301ng", "ΟΔΟΣ"]
)
def test_a_common_word_is_one_token_in_any_script(recipe, text):
    encoder = recipe["unpadded_encoder"](recipe["fit_tokenizer"]([text, text], 100))
    tokens = [encoder.id_to_token(number) for number in encoder.encode(text).ids]
    assert tokens == "".join(map(str.lower, text)).split()


def test_whole_numbers_saved_as_floats_are_the_same_classes(load):
    _, val, classes, _ = load([("a", "10.0"), ("b", "2.0"), ("c", "2")], [("d", "10")])
    assert classes == ["2", "10"] and val.dataset[0][1] == 1


def test_a_column_of_ids_is_refused(load):
    rows = [(f"text {number}", max(number, 9)) for number in range(60)]
    for val_rows in (None, [("new", 9), ("newer", 10)]):
        with pytest.raises(ValueError, match="as in a column of ids. Check label_column="):
            load(rows, val_rows)
    assert len(load([(f"text {number}", number % 30) for number in range(150)])[2]) == 30


def test_copies_of_a_text_stay_on_one_side(load):
    train, val, *_ = load(ROWS * 3)
    assert len(val.dataset) == 12 and not [item for item in val.dataset if item in train.dataset]


def test_one_class_list_in_the_order_of_numbers(load, capsys):
    _, val, classes, _ = load([("a", "10"), ("b", "2"), ("c", "1")], [("d", "10")])
    assert classes == ["1", "2", "10"] and val.dataset[0][1] == 2
    assert "cannot judge them: ['1', '2']" in capsys.readouterr().out


def test_a_given_tokenizer_keeps_its_end_token_and_its_padding_id(load, capsys):
    tokenizer = pretrained()
    before = tokenizer.to_str()
    rows = [("the cat the dog the", "cat"), ("dog", "dog"), ("the cat cat", "cat")]
    val = load(ROWS, rows, tokenizer=tokenizer, pad_token="<pad>", max_length=5)[1]
    ids, mask, _ = next(iter(val))
    assert ids.tolist() == [[0, 4, 5, 4, 2], [0, 6, 2, 1, 1], [0, 4, 5, 5, 2]]
    assert mask.sum(dim=1).tolist() == [5, 3, 5] and tokenizer.to_str() == before
    assert "validation: 3 texts, 1 cut to 5 tokens" in capsys.readouterr().out


@pytest.mark.parametrize("pad_token", [None, "[PAD]"])
def test_the_padding_id_is_never_guessed(load, pad_token):
    with pytest.raises(ValueError, match="Set pad_token="):
        load(ROWS, tokenizer=pretrained(), pad_token=pad_token)


def test_a_saved_tokenizer_gives_the_same_ids(load, tmp_path):
    train, _, _, tokenizer = load(ROWS)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    saved = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert load(ROWS, tokenizer=saved, pad_token="[PAD]")[0].dataset == train.dataset


@pytest.mark.parametrize(
    ("rows", "val_rows", "message"),
    [
        ([*ROWS, ("no label", "")], None, "Label or delete 1 rows, such as 'no label'"),
        ([*ROWS, ("no label",)], None, "Label or delete 1 rows"),
        ([(*row, "more") for row in ROWS], None, "Expected 2 fields in line 2"),
        (ROWS, [("a", "Cat")], r"Training has no text of \['Cat'\]"),
        ([(label, text) for text, label in ROWS], None, "Check label_column="),
        ([(text, "0.25") for text, _ in ROWS], None, "Labels such as 0.25 are no classes"),
        ([*ROWS, ("a", "-3,5")], None, "Labels such as -3,5 are no classes"),
        ([(text, "-1") for text, _ in ROWS], None, "There is one class"),
        ([], None, "A split is empty"),
    ],
)
def test_refusals(load, rows, val_rows, message):
    with pytest.raises(ValueError, match=message):
        load(rows, val_rows)


@pytest.mark.parametrize("sep", [";", "\t"])
@pytest.mark.parametrize("text", ["plain", "with, a comma"])
def test_the_advice_on_separators_works(recipe, tmp_path, sep, text):
    path = write(tmp_path / "a.csv", [*ROWS, (text, "cat")], encoding="utf-8-sig", delimiter=sep)
    with pytest.raises(ValueError, match="set sep="):
        recipe["text_loaders"](path, "review", "kind")
    assert recipe["text_loaders"](path, "review", "kind", sep=sep)[2] == ["cat", "dog"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused(recipe, tmp_path, encoding):
    path = write(tmp_path / "a.csv", [*ROWS, ("niño", "cat")], encoding=encoding)
    with pytest.raises(ValueError, match="Save it as UTF-8"):
        recipe["text_loaders"](path, "review", "kind")


def test_rows_joined_by_a_stray_quotation_mark_are_reported(recipe, tmp_path, capsys):
    (tmp_path / "a.csv").write_text('review,kind\n"so good,cat\nbad",dog\n', encoding="utf-8")
    recipe["read_texts"](tmp_path / "a.csv", "review", "kind", ",")
    assert "1 texts span several lines" in capsys.readouterr().out


@pytest.mark.parametrize("quoted", [['"so good'], ['"so good', 'so bad"']])
def test_the_advice_on_quotation_marks_works(recipe, tmp_path, capsys, quoted):
    rows, path = [*((text, "cat") for text in quoted), *ROWS], tmp_path / "a.tsv"
    path.write_text("\n".join(map("\t".join, [("review", "kind"), *rows])), encoding="utf-8")
    try:
        recipe["text_loaders"](path, "review", "kind", sep="\t")
    except ValueError as error:
        print(error)
    assert "set quoting=3" in capsys.readouterr().out
    train, val, *rest = recipe["text_loaders"](path, "review", "kind", sep="\t", quoting=3)
    found = spelled(recipe, train, *rest) + spelled(recipe, val, *rest)
    assert len(found) == len(rows) and ('"sogood', "cat") in found
