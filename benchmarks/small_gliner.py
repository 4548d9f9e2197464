"""Trains a small GLiNER with its own library, as a stand-in where no published one can be had.

    python -m benchmarks.small_gliner AIONER/data/pubtator FOLDER
    python -m benchmarks.teachers bc5cdr AIONER/data/pubtator --teacher gliner:FOLDER

It learns from the abstracts of BC5CDR that `benchmarks.teachers` does not use as raw text.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import gliner
import torch
import typer
from spacy.tokens import Doc
from spacy.util import minibatch

from .teachers import N_LISTED_ABSTRACTS, read

_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_LABELS = ["Chemical", "Disease"]
_SENTENCE = re.compile(r"\S.*?(?:\. (?=[A-Z])|$)")
_BATCH_SENTENCES = 6


def main(corpus: Path, output: Path, steps: int = 600) -> None:
    torch.manual_seed(0)
    settings = {"hidden_size": 128, "max_width": 4, "dropout": 0.0, "num_rnn_layers": 0}
    model = gliner.GLiNER.from_config({"model_name": _ENCODER, **settings})
    docs = read(corpus / "BC5CDR_TrainDev.PubTator")[:N_LISTED_ABSTRACTS]
    rows = [row for doc in docs for row in _list_sentences(doc, model) if row["ner"]]
    rows.sort(key=lambda row: len(row["tokenized_text"]))
    batches = list(minibatch(rows, _BATCH_SENTENCES))
    collate = model.data_collator_class(model.config, data_processor=model.data_processor)
    encoder: list[torch.nn.Parameter] = []
    others: list[torch.nn.Parameter] = []
    for name, weights in model.named_parameters():
        if weights.requires_grad_("word_embeddings" not in name).requires_grad:
            (encoder if "bert_layer" in name else others).append(weights)
    groups = [{"params": encoder, "lr": 1.5e-4}, {"params": others, "lr": 1e-3}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / 10, 2 * (1 - step / steps))
    )
    model.train()
    for batch in Random(0).choices(batches, k=steps):
        optimizer.zero_grad()
        model(**collate(batch, entity_types=[_LABELS] * len(batch)), alpha=0.8).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    model.save_pretrained(str(output))


def _list_sentences(doc: Doc, model: Any) -> Iterator[dict[str, Any]]:
    """Give each sentence as GLiNER's words, with its mentions by their first and last word."""
    for sentence in _SENTENCE.finditer(doc.text):
        words, zero = list(model.data_processor.words_splitter(sentence[0])), sentence.start()
        firsts, lasts = ({zero + word[side]: i for i, word in enumerate(words)} for side in (1, 2))
        mentions = [
            (firsts[span.start_char], lasts[span.end_char], span.label_)
            for span in doc.spans["nested"]
            if span.start_char in firsts and span.end_char in lasts
        ]
        yield {"tokenized_text": [word[0] for word in words], "ner": mentions}


if __name__ == "__main__":
    typer.run(main)
