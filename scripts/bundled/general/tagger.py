"""Tags names with Few-NERD's fine types, from the frozen vectors of `encoder.py`."""

from collections.abc import Iterator, Sequence

import numpy
import torch
from spacy.tokens import Doc
from torch import nn

from .names import Name, NamedPassage

_HIDDEN_WIDTH, _BATCH_TOKENS, _N_EPOCHS = 384, 512, 4


class NameTagger(nn.Module):
    """Class 0 is no name. Type i has the class 1 + 2i on a name's first token, and 2 + 2i after."""

    def __init__(self, types: Sequence[str], sample: numpy.ndarray) -> None:
        super().__init__()
        self.types = list(types)
        vectors = torch.from_numpy(sample).float()
        self.mean, self.deviation = vectors.mean(dim=0), vectors.std(dim=0)
        self.layers = nn.Sequential(
            nn.Linear(vectors.shape[1], _HIDDEN_WIDTH),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(_HIDDEN_WIDTH, 1 + 2 * len(types)),
        )

    def forward(self, vectors: numpy.ndarray) -> torch.Tensor:
        inputs = (torch.from_numpy(vectors).float() - self.mean) / self.deviation
        return self.layers(inputs).log_softmax(dim=1)

    @torch.no_grad()
    def tag(self, doc: Doc) -> tuple[list[tuple[int, int]], numpy.ndarray]:
        """Give the names in tokens, and each token's probability of each type."""
        pairs = self(doc.tensor).exp()[:, 1:].unflatten(1, (-1, 2)).numpy()
        extents: list[tuple[int, int]] = []
        for i, (first, later) in enumerate(pairs.sum(axis=1).tolist()):
            if first + later < 0.5 or doc[i].is_space:
                continue
            if later > first and extents and extents[-1][1] == i:
                extents[-1] = extents[-1][0], i + 1
            else:
                extents.append((i, i + 1))
        return extents, pairs.sum(axis=2)


def train_tagger(passages: Sequence[NamedPassage], docs: Sequence[Doc]) -> NameTagger:
    """Each file marks only its own types, so an untagged token may have any of the others."""
    torch.manual_seed(0)
    files = sorted({passage.file for passage in passages})
    marked = [{n.type for p in passages if p.file == file for n in p.names} for file in files]
    types = sorted(set().union(*marked))
    # A token's target is a row of this table, which says what classes are right for it.
    untagged = [[True, *(x not in own for x in types for _ in "BI")] for own in marked]
    is_right = torch.cat([torch.eye(1 + 2 * len(types), dtype=torch.bool), torch.tensor(untagged)])
    rows = torch.tensor(
        [
            row if row else 1 + 2 * len(types) + files.index(passage.file)
            for passage, doc in zip(passages, docs, strict=True)
            for row in _classify_tokens(doc, passage.names, types)
        ]
    )
    vectors = numpy.concatenate([doc.tensor for doc in docs])
    tagger = NameTagger(types, vectors[:5000])
    # Most untagged words in lower case are plainly no names, so an epoch takes a third of those.
    is_plain = torch.tensor([t.is_lower for doc in docs for t in doc]) & (rows > 2 * len(types))
    epochs = (
        (~is_plain | (torch.rand(len(rows)) < 1 / 3)).nonzero()[:, 0] for _ in range(_N_EPOCHS)
    )
    batches = [b for x in epochs for b in x[torch.randperm(len(x))].split(_BATCH_TOKENS)]
    optimizer = torch.optim.AdamW(tagger.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.002, len(batches), pct_start=0.1)
    for batch in batches:
        log_probs = tagger(vectors[batch.numpy()]).masked_fill(~is_right[rows[batch]], -torch.inf)
        optimizer.zero_grad()
        (-log_probs.logsumexp(dim=1).mean()).backward()
        optimizer.step()
        schedule.step()
    return tagger.eval()


def _classify_tokens(doc: Doc, names: Sequence[Name], types: list[str]) -> Iterator[int]:
    for token in doc:
        name = next((name for name in names if name.start <= token.idx < name.end), None)
        yield 0 if name is None else 1 + 2 * types.index(name.type) + (token.idx > name.start)
