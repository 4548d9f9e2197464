"""Remakes docs/viewer.png from the output of the pipeline general. It needs Chromium on the PATH.

python scripts/picture.py
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lxml import html

import spacy_nested

ROOT = Path(__file__).parent.parent
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
WIDTH = 820
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    # Chromium does not start as root with its sandbox.
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


def open_page(page: str, *flags: str) -> bytes:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        file = Path(scratch, "page.html")
        file.write_text(page, encoding="utf-8")
        command = [str(BROWSER), *_FLAGS, f"--user-data-dir={scratch}/profile", *flags]
        return subprocess.check_output(
            [*command, file.as_uri()], stderr=subprocess.DEVNULL, timeout=300
        )


def measure(page: str, script: str, *, width: int = WIDTH) -> Any:
    """What the body of a JavaScript function returns in the page, with all of it laid out."""
    probe = f"""<style>* {{ content-visibility: visible !important }}</style><script>
        const measured = JSON.stringify((() => {{ {script} }})());
        document.documentElement.dataset.measured = measured</script>"""
    dom = open_page(page + probe, "--dump-dom", f"--window-size={width},800")
    return json.loads(html.fromstring(dom.decode()).attrib["data-measured"])


def main(output: Path = ROOT / "docs" / "viewer.png") -> None:
    if BROWSER is None:
        sys.exit("There is no chromium on the PATH. On Debian: apt-get install chromium.")
    text = " ".join((ROOT / "assets" / "sample.txt").read_text(encoding="utf-8").split())
    page = spacy_nested.render(spacy_nested.load("general")(text))
    height = measure(page, "return document.body.offsetHeight")
    # In a window this low, the controls would otherwise give way to the text.
    page += "<style>.sn-controls { max-height: none }</style>"
    size = f"--window-size={WIDTH},{height}"
    open_page(page, f"--screenshot={output}", size, "--force-device-scale-factor=2")


if __name__ == "__main__":
    main()
