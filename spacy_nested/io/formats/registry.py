"""Lists the formats by name, with their readers and writers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..files import File
from ..json_rows import JSON_SUFFIXES
from .corpora import token_json
from .corpora.ace import read_ace
from .corpora.bioc import read_bioc
from .corpora.columns import read_columns
from .corpora.conllu import read_conllu
from .corpora.ere import read_ere
from .corpora.genia import read_genia
from .corpora.huggingface import read_tag_lists
from .corpora.kbp import read_kbp
from .corpora.pubtator import read_pubtator
from .corpora.three_line import read_three_line
from .job import Job
from .record import Record
from .tools import brat, doccano, jsonl, label_studio, prodigy, spreadsheet, webanno_writer
from .tools.docbin import read_docbin
from .tools.spacy2 import read_spacy2
from .tools.uima import read_uima
from .tools.webanno import read_webanno


class Format(NamedTuple):
    """A format's reader, and the suffixes of its files."""

    read: Callable[[Job], Iterator[Record]]
    # A file that ends like this holds annotations, so it is an error if it cannot be read.
    suffixes: tuple[str, ...]


FORMATS = {
    "ace": Format(read_ace, (".apf.xml",)),
    "bioc": Format(read_bioc, (".bioc",)),
    "brat": Format(brat.read_brat, (".ann",)),
    "columns": Format(read_columns, (".bio", ".conll", ".iob", ".iob2", ".tsv")),
    "conllu": Format(read_conllu, (".conllu",)),
    "docbin": Format(read_docbin, (".spacy",)),
    "doccano": Format(doccano.read_doccano, JSON_SUFFIXES),
    "dygiepp": Format(token_json.read_dygiepp, JSON_SUFFIXES),
    "ere": Format(read_ere, (".rich_ere.xml", ".ere.xml")),
    "genia": Format(read_genia, ()),
    "gliner": Format(token_json.read_gliner, JSON_SUFFIXES),
    "huggingface": Format(read_tag_lists, (*JSON_SUFFIXES, ".parquet")),
    "jsonl": Format(prodigy.read_prodigy, JSON_SUFFIXES),
    "kbp": Format(read_kbp, ()),  # LDC releases hold other .tab files too
    "label-studio": Format(label_studio.read_label_studio, JSON_SUFFIXES),
    "oneie": Format(token_json.read_oneie, JSON_SUFFIXES),
    "prodigy": Format(prodigy.read_prodigy, JSON_SUFFIXES),
    "pubtator": Format(read_pubtator, (".pubtator",)),
    "spacy2": Format(read_spacy2, JSON_SUFFIXES),
    "spert": Format(token_json.read_spert, JSON_SUFFIXES),
    "three-line": Format(read_three_line, (".data",)),
    "uima": Format(read_uima, (".xmi",)),
    "w2ner": Format(token_json.read_w2ner, JSON_SUFFIXES),
    "webanno": Format(read_webanno, (".tsv",)),
}
WRITERS = {
    "brat": brat.WRITER,
    "csv": spreadsheet.WRITER,
    "doccano": doccano.WRITER,
    "jsonl": jsonl.WRITER,
    "label-studio": label_studio.WRITER,
    "prodigy": prodigy.WRITER,
    "webanno": webanno_writer.WRITER,
}


def has_suffix(file: File, format_: str) -> bool:
    """Tell whether a file's name ends in one of the format's suffixes."""
    return file.name.lower().endswith(FORMATS[format_].suffixes)
