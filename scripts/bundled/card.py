"""Writes the card that ships beside a bundled pipeline."""

import textwrap
from typing import Any

from .recipes import Recipe

# `write-results` fills this table with the figures of the benchmark `bundled`.
_NAMES = (
    "## Names",
    'The table has the F1 of `doc.ents`, with `annotate_ents = "names"`, on the dev file of\n'
    "Universal NER's English web text. The forgiving score ignores articles and possessives.",
    "<!-- table: names -->\n<!-- end -->",
)


def write_card(name: str, recipe: Recipe, test: dict[str, Any], distorted: dict[str, float]) -> str:
    """Describe a pipeline from its recipe, its report on test, and its F1 on distorted text."""
    by_label = [
        f"| {label} | {row['n_gold']:,} | "
        + " | ".join(f"{100 * row[key]:.1f}" for key in "prf")
        + " |"
        for label, row in test["by_label"].items()
    ]
    changes = [
        f"| {way} | {100 * f1:.1f} | {100 * (f1 - test['f']):+.1f} |"
        for way, f1 in distorted.items()
    ]
    credits = [
        f"- [{s['name']}]({s['url']}), by {s['author']}. {s['license']}." for s in recipe.sources
    ]
    parts = [
        f"# The pipeline `{name}`",
        _wrap(f'{recipe.description} Load it with `spacy_nested.load("{name}")`.'),
        "## Labels",
        _wrap("The figures are exact-match scores on the test split, from raw text."),
        "\n".join(
            [
                "| label | gold mentions | precision | recall | F1 |",
                "|---|---|---|---|---|",
                *by_label,
            ]
        ),
        _list_recall(test, "depth", "depth"),
        _list_recall(test, "length", "length in tokens"),
        *(_NAMES if name == "general" else ()),
        "## Changed text",
        _wrap(
            "Each row changes every test document. Wrapped and hyphenated text has lines of 30 to "
            "75 characters, and hyphenated text breaks a word at the end of each line."
        ),
        "\n".join(["| text | F1 | change |", "|---|---|---|", *changes]),
        "## Known weaknesses",
        "\n".join(_wrap(f"- {line}") for line in recipe.weaknesses),
        "## Data, licence and credit",
        _wrap(f"It learned from this data: {recipe.data} The pipeline is under {recipe.licence}."),
        "\n".join(credits),
    ]
    return "\n\n".join(parts) + "\n"


def _list_recall(report: dict[str, Any], way: str, title: str) -> str:
    rows = [
        f"| {group} | {row['n_gold']:,} | {100 * row['r']:.1f} |"
        for group, row in report[f"by_{way}"].items()
        if row["n_gold"]
    ]
    return "\n".join([f"| {title} | gold mentions | recall |", "|---|---|---|", *rows])


def _wrap(text: str) -> str:
    indent = "  " if text.startswith("- ") else ""
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)
