"""Registers the word representation and the BiLSTM. docs/configuration.md has each setting."""

from spacy.util import registry

from ..model.layers.bilstm import BiLSTMSettings
from ..model.layers.characters import CHARACTER_ENCODERS
from ..model.layers.embed import WordEmbedSettings
from .settings import require_at_least, require_dropout, require_one_of

WORD_EMBED = "spacy_nested.WordEmbed.v1"
BILSTM = "spacy_nested.BiLSTM.v1"
DEFAULT_TOK2VEC = {"@architectures": WORD_EMBED}
DEFAULT_ENCODER = {"@architectures": BILSTM}


@registry.architectures(WORD_EMBED)
def build_word_embed(
    width: int = 64,
    max_words: int = 30000,
    word_dropout: float = 4.0,
    char_encoder: str = "cnn",
    char_embed_width: int = 32,
    char_width: int = 96,
    static_vectors: bool | None = None,
    vector_dropout: float = 0.2,
    pos_attr: str | None = None,
    pos_width: int = 20,
) -> WordEmbedSettings:
    require_at_least(WORD_EMBED, 1, width=width, char_embed_width=char_embed_width)
    require_at_least(WORD_EMBED, 1, pos_width=pos_width)
    require_at_least(WORD_EMBED, 0, max_words=max_words, word_dropout=word_dropout)
    require_at_least(WORD_EMBED, 0, char_width=char_width)
    require_dropout(WORD_EMBED, vector_dropout=vector_dropout)
    require_one_of(WORD_EMBED, list(CHARACTER_ENCODERS), char_encoder=char_encoder)
    require_one_of(WORD_EMBED, (None, "TAG", "POS"), pos_attr=pos_attr)
    if char_encoder == "lstm" and char_width % 2:
        raise ValueError(f"{WORD_EMBED}: char_width covers two LSTM directions. Make it even.")
    return WordEmbedSettings(
        width=width,
        max_words=max_words,
        word_dropout=word_dropout,
        char_encoder=char_encoder,
        char_embed_width=char_embed_width,
        char_width=char_width,
        static_vectors=static_vectors,
        vector_dropout=vector_dropout,
        pos_attr=pos_attr,
        pos_width=pos_width,
    )


@registry.architectures(BILSTM)
def build_bilstm(width: int = 80, depth: int = 1, dropout: float = 0.4) -> BiLSTMSettings:
    require_at_least(BILSTM, 1, width=width, depth=depth)
    require_dropout(BILSTM, dropout=dropout)
    return BiLSTMSettings(width=width, depth=depth, dropout=dropout)
