"""Draws each measured ratio against its target. Usage: chart.py PAGE.md PICTURE.svg

It takes the rows of any Markdown table whose first three cells are like: | what | at most 1.5 | 1.2 |
"""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

ROW = re.compile(r"^\|([^|]+)\| *at (most|least) ([\d.]+) *\| *\**([\d.]+)", re.MULTILINE)
MET, MISSED = "#2a7ab0", "#d9731a"


def main() -> None:
    page, picture = map(Path, sys.argv[1:])
    rows = ROW.findall(page.read_text())
    if not rows:
        sys.exit(f"{page} has no table of targets")
    # Text stays text, and the same table gives the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "slcam", "font.size": 9})
    figure, axes = plt.subplots(figsize=(9, 0.7 + 0.27 * len(rows)), layout="constrained")
    for place, (_, bound, target, measured) in enumerate(rows):
        margin = (float(measured) / float(target)) ** (1 if bound == "least" else -1)
        axes.barh(place, margin - 1, left=1, height=0.6, color=MET if margin >= 1 else MISSED)
        label = f"{measured} ({'≥' if bound == 'least' else '≤'} {target})"
        axes.annotate(label, (max(margin, 1), place), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(rows)), [name.strip().replace("`", "") for name, *_ in rows])
    axes.set_xscale("log", base=2)
    axes.use_sticky_edges = False
    axes.margins(x=0.2, y=0.02)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("times better than the target")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.spines[["left", "top", "right"]].set_visible(False)
    figure.savefig(picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
