"""Writes the tables of docs/results.md from the figures that the benchmarks measured.

New figures in metrics/ are first merged into docs/figures/, which is what the tables are made of.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import srsly

FIGURES, PAGE = Path("docs", "figures"), Path("docs", "results.md")
ALGORITHMS = ("anchor_region", "nested_transition")
_BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_COLUMNS = "dev", "test", "95% interval", "threshold", "calibration", "minutes"
_DETAILS = {
    "test_interval": "{0[0]:.1f} to {0[1]:.1f}",
    "threshold": "{:g}",
    "calibration_error": "{:.3f}",
    "cpu_minutes": "{:.0f}",
}

Rows = Iterable[Sequence[object]]


def read(part: str) -> Any:
    return srsly.read_json(FIGURES / f"{part}.json")


def accuracy(corpus: str) -> Rows:
    yield "system", "preset", *_COLUMNS
    for run in read("accuracy").values():
        if run["corpus"] == corpus and not run["variant"] and "encoder" not in run:
            yield f"`{run['algorithm']}`", f"`{run['preset']}`", *_cells(run)


def transformers() -> Rows:
    yield "system", "encoder", *_COLUMNS
    for run in read("accuracy").values():
        if run["corpus"] == "litbank" and "encoder" in run:
            yield f"`{run['algorithm']}`", f"`{run['encoder']}`", *_cells(run)


def seeds() -> Rows:
    yield "system", "dev", "test", "calibration, worst"
    for algorithm in ALGORITHMS:
        names = (f"litbank-{algorithm}-fast{end}" for end in ("", "-seed1", "-seed2"))
        runs = [read("accuracy")[name] for name in names]
        scores = ([run[part] for run in runs] for part in ("dev", "test"))
        worst = max(run["calibration_error"] for run in runs)
        yield f"`{algorithm}`", *(f"{mean(s):.1f} ± {stdev(s):.1f}" for s in scores), f"{worst:.3f}"


def raw_text() -> Rows:
    yield "run", "gold tokens and sentences", "detokenized and wrapped"
    for name, run in read("accuracy").items():
        others = (run.get(form) for form in ("test_gold", "test_wrapped"))
        if "test_gold" in run:
            yield name, *("" if f is None else f"{f:.2f} ({f - run['test']:+.2f})" for f in others)


def claims() -> Rows:
    yield "system", "variant", "dev", "test", "minutes"
    for run in read("accuracy").values():
        if run["preset"] == "fast" and run["variant"] and not run["variant"].startswith("seed"):
            yield f"`{run['algorithm']}`", run["variant"], *_f1(run), round(run["cpu_minutes"])
    for width, run in read("accuracy")["litbank-nested_transition-fast"]["beams"].items():
        yield "`nested_transition`", f"`beam_width` {width}", *_f1(run), ""


def bundled() -> Rows:
    yield "pipeline", *_COLUMNS[:-1], "kinds right", "MB"
    for name, run in read("bundled")["pipelines"].items():
        kinds = f"{run['kinds']}%" if run["kinds"] else ""
        yield f"`{name}`", *_cells(run), kinds, run["mb"]


def names() -> Rows:
    yield "match", "pipeline", "people", "places", "organizations", "all", "words a second"
    for way in ("exact", "overlap"):
        for name, row in read("bundled")["names"].items():
            speed = f"{row['words_per_second']:,}" if way == "exact" else ""
            yield way, f"`{name}`", *row[way].values(), speed


def speed() -> Rows:
    yield "system", "words a second", "training, words a second"
    for name, figures in read("speed").items():
        values = list(figures.values())
        pairs = zip(values[::2], values[1::2], strict=True)
        yield name, *(f"{rate:,.0f} ({ratio:.1f}x)" for rate, ratio in pairs)


def latency() -> Rows:
    yield "system", "median, ms", "99th percentile, ms", "8 threads against 1", "worker, MB"
    peer = read("serving")["spancat"]
    for name, row in read("serving").items():
        times = (f"{row[key]:.1f} ({row[key] / peer[key]:.2f}x)" for key in ("median_ms", "p99_ms"))
        memory = f"{row['peak_mb']:.0f} ({row['peak_mb'] / peer['peak_mb']:.2f}x)"
        yield name, *times, f"{row['threaded_time_ratio']:.2f}x", memory


def start_up() -> Rows:
    yield "system", "`import spacy`", "loading", "first sentence", "slowest call", "with a cache"
    for name, row in read("serving").items():
        seconds = (row[key] for key in ("first_call_s", "slowest_call_s", "slowest_cached_s"))
        calls = (f"{value:.3f} ({value / row['import_s']:.3f}x)" for value in seconds)
        yield name, f"{row['import_s']:.2f}", f"{row['load_s']:.2f}", *calls


def scale() -> Rows:
    yield "system", "case", "with punctuation", "without"
    cases = {
        "trained": "prediction",
        "untrained": "prediction, untrained",
        "training": "one update",
    }
    rows = read("scale")
    for pair in zip(rows[::2], rows[1::2], strict=True):
        cells = (f"{row['time_ratio']}x, {row['more_mb']} MB" for row in pair)
        yield f"`{pair[0]['system']}`", cases[pair[0]["task"]], *cells


def streaming() -> Rows:
    yield "records", "`--n-process`", "seconds", "peak MB"
    for row in read("streaming"):
        yield f"{row['records']:,}", row["processes"], round(row["seconds"]), row["peak_mb"]


def _f1(run: dict[str, Any]) -> tuple[str, str]:
    return f"{run['dev']:.2f}", f"{run['test']:.2f}"


def _cells(run: dict[str, Any]) -> tuple[str, ...]:
    return *_f1(run), *(form.format(run[key]) for key, form in _DETAILS.items() if key in run)


_OF_ACCURACY = (bundled, names, transformers, seeds, raw_text, claims)
_OF_SPEED = (speed, latency, start_up, scale, streaming)
TABLES: dict[str, Callable[[], Rows]] = {t.__name__: t for t in (*_OF_ACCURACY, *_OF_SPEED)}


def fill(page: str) -> str:
    """Rewrite each table block of the page. A block names one of `TABLES`, or else a corpus."""

    def block(match: re.Match[str]) -> str:
        header, *rows = TABLES[match[2]]() if match[2] in TABLES else accuracy(match[2])
        rule = "|" + "---|" * len(header)
        first, *rest = (
            "| " + " | ".join(map(str, [*row, *[""] * (len(header) - len(row))])) + " |"
            for row in (header, *rows)
        )
        return "\n".join([match[1] + first, rule, *rest, match[3]])

    return _BLOCK.sub(block, page)


def main() -> None:
    FIGURES.mkdir(exist_ok=True)
    for file in Path("metrics").glob("benchmark-*.json"):
        part, figures = file.stem.removeprefix("benchmark-"), srsly.read_json(file)
        if part == "accuracy" and (FIGURES / "accuracy.json").exists():
            figures = dict(sorted((read(part) | figures).items()))
        srsly.write_json(FIGURES / f"{part}.json", figures)
    PAGE.write_text(fill(PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
