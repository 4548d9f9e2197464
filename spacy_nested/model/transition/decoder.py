"""Trains and decodes the transition-based parser, through the `Decoder` interface."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import exp
from typing import Any

import numpy
import torch
from torch import Tensor

from ...spans.mentions import Mention, MentionKey, Target
from ..decoder import Decoder, Decoding, mark_unknown, spread_labels
from ..kernels.backend import uses_kernels
from ..layers.padding import starts_of
from ..layers.products import as_arrays, linear, pack
from ..layers.recurrence import Weights
from ..predictions import MISSING, MentionArrays
from .beam import Step, search
from .parser import Parser
from .rules import tabulate
from .system import ACTIONS_PER_LABEL, COMPLETE, EMPTY, SHIFT, UNARY, System, apply, make_action
from .trace import Trace, trace_gold


@dataclass(frozen=True, kw_only=True)
class TransitionDecoding(Decoding):
    """The settings with which a `TransitionDecoder` decodes. The paper's beam has a width of 1."""

    beam_width: int = 1


class TransitionDecoder(Decoder[TransitionDecoding]):
    """The transition-based model of Wang et al. (2018), section 3. `Decoder` gives the shapes.

    labels_per_span: The most labels that one span may have. The paper allows one.
    layers: The other arguments of `Parser`.
    """

    kernel_module = "parsing"

    def __init__(self, *, width: int, n_labels: int, labels_per_span: int, **layers: Any) -> None:
        super().__init__()
        self.system = System(n_labels=n_labels, labels_per_span=labels_per_span)
        self.parser = Parser(width=width, n_actions=self.system.n_actions, **layers)
        spread_labels(self.parser.classifier.output.weight[UNARY:])
        self.limits = (
            "crossing an earlier mention, which anchor_region can learn, or past "
            f"model.labels_per_span = {labels_per_span} labels on one span"
        )

    def representable(self, mentions: Iterable[MentionKey], length: int) -> list[MentionKey]:
        return self.system.representable(mentions)

    def loss(self, vectors: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute the negative log-likelihood of the gold actions (Eq. 11).

        Each step counts by the weight of its mention. The optimizer adds the equation's L2 term.
        """
        trace = trace_gold(self.system, targets, lengths)
        log_probs = self.parser(vectors, lengths, trace)
        unknown = mark_unknown(targets, lengths, self.system.n_labels)
        if unknown is not None:
            # These leave the softmax. If they counted as right, they would take every step over.
            is_open = _open_actions(trace, unknown, lengths)
            log_probs = log_probs.masked_fill(is_open, -torch.inf).log_softmax(dim=1)
        gold_log_probs = log_probs.gather(1, trace.actions[:, None])[:, 0]
        return -(trace.weights * gold_log_probs).sum()

    def decode(
        self, vectors: Tensor, lengths: Tensor, decoding: TransitionDecoding
    ) -> MentionArrays:
        if decoding.beam_width == 1 and uses_kernels():
            found = decode_greedily(self.parser, self.system, vectors, lengths)
        else:
            width = decoding.beam_width
            sequences = search(self.parser, self.system, vectors, lengths, beam_width=width)
            found = MentionArrays.from_lists([list(score_mentions(steps)) for steps in sequences])
        return found.select(found.scores >= decoding.threshold)

    def resize(self, n_labels: int) -> None:
        self.system = replace(self.system, n_labels=n_labels)
        self.parser.resize(self.system.n_actions)

    def restrict_labels(self, labels: Sequence[int]) -> None:
        self.system = replace(self.system, n_labels=len(labels))
        moves = range(UNARY, UNARY + ACTIONS_PER_LABEL)
        self.parser.restrict_actions([SHIFT, *(make_action(m, x) for x in labels for m in moves)])


def _open_actions(trace: Trace, unknown: Tensor, lengths: Tensor) -> Tensor:
    """Mask the actions that are neither gold nor ruled out at each step: (n_steps, n_actions).

    These are the actions for labels that are unknown at a word just shifted: any of them in place
    of a SHIFT, and a UNARY, which adds an inner mention, always. On top of a gold mention they are
    ruled out, since only a document that marks both labels could teach otherwise.
    """
    last_words = starts_of(lengths)[trace.segments] + (trace.positions - 1).clamp(min=0)
    is_shift = (trace.actions == SHIFT)[:, None]
    unaries = unknown[last_words] & is_shift.roll(1, dims=0)
    reductions = unaries & is_shift
    by_label = torch.stack([unaries, reductions, reductions], dim=2).flatten(1)
    return torch.nn.functional.pad(by_label, (1, 0)).scatter(1, trace.actions[:, None], False)


def score_mentions(steps: Iterable[Step]) -> Iterator[Mention]:
    """Read the mentions that a sequence of actions builds.

    A mention's score is the probability of all actions from after its first word's SHIFT to the
    one that completes it.
    """
    top, total = EMPTY, 0.0
    totals_at_shift = []
    for action, log_prob in steps:
        top = apply(top, action)
        total += log_prob
        if action == SHIFT:
            totals_at_shift.append(total)
        elif top.status == COMPLETE:
            yield Mention(top.start, top.end, top.label, exp(total - totals_at_shift[top.start]))


def decode_greedily(
    parser: Parser, system: System, vectors: Tensor, lengths: Tensor
) -> MentionArrays:
    """Parse each segment of `vectors`, (n_tokens, width), by taking the likeliest legal action.

    All that depends on a word alone is computed first, for the whole batch, in matrix products.
    """
    from ..kernels.parsing import parse_greedily

    buffers, leaves = parser.buffer(vectors, lengths)
    classifier, stack, history = (
        parser.classifier,
        Weights.of(parser.stack.cell),
        Weights.of(parser.history.lstm),
    )
    first_layer = classifier.hidden or classifier.output
    from_buffer, from_state = first_layer.weight.split(
        [buffers.shape[1], parser.stack.width + parser.history.width], dim=1
    )
    output = pack(classifier.output.weight, classifier.output.bias)

    # A span has at most `labels_per_span` mentions, and n words form under 2n spans.
    capacity = 2 * len(vectors) * min(system.labels_per_span, system.n_labels)
    mentions, scores = numpy.empty((capacity, 5), numpy.int64), numpy.empty(capacity)
    n_found = parse_greedily(
        lengths.numpy(),
        as_arrays(
            linear(buffers, from_buffer, first_layer.bias),
            leaves,
            linear(leaves, stack.of_inputs, stack.bias),
        ),
        (*as_arrays(parser.composition.weight, parser.composition.bias), parser.composition.tanh),
        (*as_arrays(stack.of_inputs.T, stack.bias), pack(stack.of_states)),
        (
            *as_arrays(linear(parser.history.table, history.of_inputs, history.bias)),
            pack(history.of_states),
        ),
        (pack(from_state), output if classifier.hidden else output[:0]),
        tabulate(system),
        mentions,
        scores,
    )
    mentions[:n_found, 4] = MISSING  # This algorithm has no anchors.
    return MentionArrays.from_rows(mentions[:n_found], scores[:n_found])
