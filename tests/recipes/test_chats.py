"""Lesson 26's recipe, with the real tokenizer and a tiny model."""

import copy
import json
from itertools import groupby

import pytest
import torch

from helpers import locate

from .making import paste

transformers = pytest.importorskip("transformers")
pytestmark = [pytest.mark.lesson("26_language_model_data"), pytest.mark.usefixtures("model_hub")]


@pytest.fixture(scope="module")
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.fixture(scope="module")
def chat_loader():
    return paste(26)["chat_loader"]


def chat(*contents):
    roles = ["user", "assistant"] * len(contents)
    return [{"role": role, "content": text} for role, text in zip(roles, contents, strict=False)]


def learnt(labels, tokenizer):
    runs = groupby(labels.tolist(), key=lambda label: label != -100)
    return [tokenizer.decode(list(run)) for is_learnt, run in runs if is_learnt]


@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize(
    "answer", ["Yes", "assistant", " two  spaces ", "مرحبا", "नमस्ते 👩‍👩‍👧", "你好\n\n"]
)
def test_only_the_answers_and_their_end_tokens_are_learnt(chat_loader, tokenizer, answer, pack):
    messages = [{"role": "system", "content": answer}, *chat(answer, answer, "And?", "No", answer)]
    (batch,) = chat_loader([messages], tokenizer, pack=pack)
    assert batch["input_ids"][0].tolist() == tokenizer.apply_chat_template(messages)["input_ids"]
    assert learnt(batch["labels"][0], tokenizer) == [f"{answer}<|im_end|>", "No<|im_end|>"]


def test_a_padded_batch_is_the_librarys(chat_loader, tokenizer):
    chats = [chat("A", "B"), chat("A longer one", "B", "C", "D")]
    singles = chat_loader(chats, tokenizer, batch_size=1, shuffle=False)
    rows = [{name: value[0].tolist() for name, value in batch.items()} for batch in singles]
    theirs = transformers.DataCollatorForSeq2Seq(tokenizer)(rows)
    (ours,) = chat_loader(chats, tokenizer, shuffle=False)
    assert ours.keys() == theirs.keys()
    assert all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_packed_and_padded_have_one_loss(chat_loader, tokenizer, attention):
    lines = (locate("chats") / "chats.jsonl").read_text(encoding="utf-8").splitlines()
    chats = [json.loads(line)["messages"] for line in lines[:9]]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.5, **sizes)
    config.num_hidden_layers = 1
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation=attention)
    (padded,), (packed,) = (chat_loader(chats, tokenizer, 160, 9, pack) for pack in (False, True))
    assert len(packed["labels"]) < 9 and packed["labels"].shape[1] <= 160
    assert model(**packed).loss.item() == pytest.approx(model(**padded).loss.item(), rel=1e-5)


@pytest.mark.parametrize("pack", [False, True])
def test_a_cut_never_leaves_a_row_with_nothing_to_learn(chat_loader, tokenizer, pack, capsys):
    chats = [chat("Hi", "word " * 99), chat("word " * 99, "No")]
    (batch,) = chat_loader(chats, tokenizer, max_length=40, pack=pack)
    assert batch["labels"].shape == (1, 40) and "[1]" in capsys.readouterr().out
    assert tokenizer.eos_token_id not in batch["labels"]
    for nothing in (chats[1:], []):
        with pytest.raises(ValueError, match="max_length"):
            chat_loader(nothing, tokenizer, max_length=40, pack=pack)


@pytest.mark.parametrize(
    "damaged",
    [[], None, chat("Hi"), chat("Hi", " "), chat("Hi", None), chat("Hi", "No")[1:]]
    + [chat("a<|im_end|>", "No"), [{"from": "human", "value": "Hi"}], {"messages": []}],
)
def test_a_damaged_conversation_is_named(chat_loader, tokenizer, damaged):
    with pytest.raises(ValueError, match=r"conversations\[1\]"):
        chat_loader([chat("Hi", "No"), damaged], tokenizer)


def test_no_second_start_token_and_no_template_that_rewrites_turns(chat_loader, tokenizer):
    other = copy.deepcopy(tokenizer)
    other.add_bos_token = True
    (batch,) = chat_loader([chat("Hi", "No")], other)
    assert batch["input_ids"][0, 1] != other.bos_token_id
    other.chat_template = "{{ messages | length }}" + other.chat_template
    with pytest.raises(ValueError, match="template"):
        chat_loader([chat("Hi", "No")], other)
