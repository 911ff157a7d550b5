"""Copy the READMEs' headline ratios from the table in docs/speed.md: `python -m benchmarks.headlines`."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
READMES = [ROOT / "README.md", ROOT / "README.zh.md"]

_MEASURED = re.compile(r"^\| (.+?) \| .+? \| (\S+) .+? \| ([\d.]+)x", re.MULTILINE)
# A headline ends with a peer, a ratio, its unit, and a comment that names its row of the table.
_HEADLINE = re.compile(r"\| \S+ \| [\d.]+(\D*<!-- (.+?) --> \|)")


def refreshed(readme: str, table: str) -> str:
    cells = {work: f"| {peer} | {ratio}" for work, peer, ratio in _MEASURED.findall(table)}
    return _HEADLINE.sub(lambda headline: cells[headline[2]] + headline[1], readme)


def refresh() -> None:
    table = (ROOT / "docs" / "speed.md").read_text(encoding="utf-8")
    for readme in READMES:
        readme.write_text(refreshed(readme.read_text(encoding="utf-8"), table), encoding="utf-8")


if __name__ == "__main__":
    refresh()
