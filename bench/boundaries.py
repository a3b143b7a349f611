"""Score the cuts between documents on shuffled stacks, and fit the weights of their evidence.

LABELS is a JSON list of objects with the `file` of one searchable document, relative to the list,
and its `issuer`. An article or a report has `"is_post": false`. A third of the issuers is kept
aside: nothing is fitted to their documents, and their mistakes are not listed.
"""

import argparse
import datetime
import json
import random
import re
import statistics
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pymupdf
import yaml

from scanfold.content.boundaries import gaps
from scanfold.content.boundaries.cues import cues_of
from scanfold.content.boundaries.rows import rows_of

STACK, SHUFFLES = 10, 20
PULL = 1.0  # how strongly a weight is held to its value by hand, against the documents
STEPS, STEP = 3000, 0.01


def is_aside(label):
    return zlib.crc32(label["issuer"].casefold()[:6].encode()) % 3 == 0


def with_cues(labels, folder):
    costs = []
    for label in labels:
        label["pages"] = []
        for page in pymupdf.open(folder / label["file"]):
            started = time.process_time()
            label["pages"].append(cues_of(rows_of(page), datetime.date.today()))
            costs.append(time.process_time() - started)
    print(f"{1000 * statistics.median(costs):.1f} ms of CPU for the median page")
    return labels


def unnumbered(labels):
    return [
        label | {"pages": [page and replace(page, page_numbers=()) for page in label["pages"]]}
        for label in labels
    ]


def stacks(labels):
    """Yield shuffled stacks, in which half of the issuers keep their documents together."""
    for rng in map(random.Random, range(SHUFFLES)):
        by_issuer, runs = defaultdict(list), []
        for label in rng.sample(labels, len(labels)):
            by_issuer[label["issuer"]].append(label)
        for own in by_issuer.values():
            runs += [own] if rng.random() < 0.5 else [[label] for label in own]
        rng.shuffle(runs)
        order = [label for run in runs for label in run]
        yield from (order[at : at + STACK] for at in range(0, len(order), STACK))


def judged(stack):
    return list(gaps.judge(page for label in stack for page in label["pages"]))


def score(title, labels, lists_mistakes=False):
    counts, mistakes = Counter(), Counter()
    for stack in stacks(labels):
        found = judged(stack)
        starts = [0, *accumulate(len(label["pages"]) for label in stack)]
        cuts = [0, *(at for at, gap in enumerate(found) if gap.is_cut), len(found)]
        parts = list(pairwise(cuts))
        doubted = [(a, b) for a, b in parts if any(gap.is_doubtful for gap in found[a : b + 1])]
        counts["documents"] += len(stack)
        counts["exact"] += len({*parts} & {*pairwise(starts)})
        counts["doubted"] += len(doubted)
        for at in {*cuts} ^ {*starts}:
            fault = "missed cuts" if at in starts else "wrong cuts"
            counts[fault] += 1
            counts["silent"] += not any(first <= at <= last for first, last in doubted)
            index = sum(start <= at for start in starts) - 1
            mistakes[f"{fault}: {stack[index]['file']}, page {at - starts[index] + 1}"] += 1
        counts["triples"] += 1
        counts["warned"] += any(gap.is_surely_post for gap in judged(stack[:3]))
    long = [label for label in labels if len(label["pages"]) > 1]
    alarms = [label["file"] for label in long if any(gap.is_surely_post for gap in judged([label]))]
    names = "exact", "wrong cuts", "missed cuts", "silent", "doubted"
    shares = ", ".join(f"{100 * counts[it] / counts['documents']:.1f} {it}" for it in names)
    print(
        f"{title}, {len(labels)} documents. In 100: {shares}. Warned of "
        f"{counts['warned'] / counts['triples']:.0%} of stacks of three, "
        f"and of {len(alarms)} of {len(long)} single documents."
    )
    if lists_mistakes:
        print(*(f"  {times} x {what}" for what, times in mistakes.most_common(25)), sep="\n")
        print(*(f"  false alarm: {name}" for name in alarms), sep="\n")


def examples(labels):
    """Yield each gap's evidence, given the right cuts before it, and whether it is a cut."""
    for stack in stacks(labels):
        pages = [
            (page, at == 0)
            for label in stack
            for at, page in enumerate(filter(None, label["pages"]))
        ]
        document = []
        for (page, is_first), (following, _) in pairwise([*pages, (None, None)]):
            if document:
                yield frozenset(gaps.evidence(document, len(document), page, following)), is_first
            document = [page] if is_first else [*document, page]


def fit(labels):
    """Write the weights that make the right cuts likeliest, near to those set by hand."""
    text = gaps.WEIGHTS_FILE.read_text()
    by_hand = {name: numbers[0] for name, numbers in yaml.safe_load(text).items()}
    seen = Counter([*examples(labels), *examples(unnumbered(labels))])
    table = np.array([[name in holds for name in by_hand] for holds, _ in seen], float)
    is_cut = np.array([is_first for _, is_first in seen], float)
    shares = np.array(list(seen.values())) / SHUFFLES / 2
    start = np.array(list(by_hand.values()), float)
    weights = start.copy()
    for _ in range(STEPS):
        errors = is_cut - 1 / (1 + np.exp(-table @ weights))
        weights += STEP * (table.T @ (shares * errors) - PULL * (weights - start))
    for name, weight in zip(by_hand, weights, strict=True):
        text = re.sub(rf"(?m)^{name}: \[.*?\]", f"{name}: [{by_hand[name]}, {weight:.1f}]", text)
    gaps.WEIGHTS_FILE.write_text(text)
    gaps.weights.cache_clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--fit", action="store_true", help="rewrite weights.yaml first")
    args = parser.parse_args()
    labels = with_cues(json.loads(args.labels.read_bytes()), args.labels.parent)
    fitted = [label for label in labels if not is_aside(label)]
    aside = [label for label in labels if is_aside(label)]
    if args.fit:
        fit(fitted)
    score("Fitted", fitted, lists_mistakes=True)
    score("Fitted, with no page numbers", unnumbered(fitted))
    post = [label for label in aside if label.get("is_post", True)]
    score("Aside", aside)
    score("Aside, only post", post)
    score("Aside, only post, with no page numbers", unnumbered(post))


if __name__ == "__main__":
    main()
