"""Score the fields on labelled documents, and fit the weights of their evidence.

DELIVERED is a root in which scanfold has processed the documents, with their names unchanged.
Each LABELS file is a JSON list of objects with a `file`, and any of `date`, `sender` (a list of
accepted names) or `issuer`, `number`, `total` and `type`. The scores are those of the weights
as they are. Only --validate says how the weights do on senders that they were not fitted to.
"""

import argparse
import datetime
import json
import operator
import re
import statistics
import time
import unicodedata
import zlib
from collections import Counter, defaultdict
from decimal import Decimal
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pymupdf
import yaml

from scanfold.content.fields import evidence
from scanfold.content.fields.extract import extract, read_pages
from scanfold.content.fields.names import are_one_name
from scanfold.content.fields.page import DocumentPages
from scanfold.report import Report

FITTED = ("date", "sender", "number", "total")
PULL = 4.0  # how strongly a weight is held to its value by hand, against the documents
STEPS, STEP = 1500, 0.02
FOLDS = 5  # groups of senders; each is scored with weights that were fitted to the others
THRESHOLDS = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
COST_OF_WRONG = 10  # a wrong field is as bad as so many open ones
TODAY = datetime.date.today()


def letters(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def names_of(label):
    names = label.get("sender") or label.get("issuer") or []
    return [names] if isinstance(names, str) else names


def fold_of(label):
    names = names_of(label)
    return zlib.crc32((letters(names[0])[:6] if names else label["file"]).encode()) % FOLDS


def is_name(found, wanted):
    """Accept a leading or a large part of a name, a short addition to it, or a near spelling."""
    found, wanted = letters(found), letters(wanted)
    is_large_part = wanted.startswith(found) or 2 * len(found) >= len(wanted)
    is_part = found in wanted and len(found) >= min(4, len(wanted)) and is_large_part
    is_whole = wanted in found and len(found) <= len(wanted) + 30
    return is_part or is_whole or SequenceMatcher(None, found, wanted).ratio() >= 0.8


def is_right(field, value, label):
    if field == "sender":
        return any(is_name(value, name) for name in names_of(label))
    if field == "total":
        return Decimal(value) == Decimal(label[field])
    return letters(value) == letters(label[field])


def opened(root, label):
    (path,) = root.glob(f"[pt]*/{label['file']}")
    report = Report.model_validate_json(path.with_suffix(".json").read_bytes())
    return pymupdf.open(path), report.doubtful_numbers, report.pages


def score(root, labels):
    counts, costs = defaultdict(Counter), []
    for label in labels:
        document, doubtful, pages = opened(root, label)
        started = time.process_time()
        result = extract(document, doubtful, {}, (), TODAY, read=pages)
        costs.append((time.process_time() - started) / min(len(document), 4))
        for field in (field for field in (*FITTED, "type") if label.get(field)):
            sure, guess = getattr(result.fields, field), getattr(result.guesses, field)
            if sure:
                verdict = "right" if is_right(field, sure.value, label) else "wrong"
            elif label[field] == "other":
                verdict = "right"
            else:
                verdict = "guessed" if guess and is_right(field, guess.value, label) else "open"
            counts[field][verdict] += 1
            if verdict != "right":
                found = (sure or guess) and (sure or guess).value
                print(f"{field} {verdict} {label['file']}: {found!r}, labelled {label[field]!r}")
    for field, count in sorted(counts.items()):
        shares = count["right"], count["wrong"], count["right"] + count["guessed"]
        right, wrong, offered = (f"{share} ({share / count.total():.0%})" for share in shares)
        print(f"{field:7}{count.total():4}: {right} right, {wrong} wrong, {offered} offered")
    print(f"{1000 * statistics.median(costs):.0f} ms of CPU for the median page")


def examples_of(root, labels):
    """Return for each field the labelled documents, each with its candidates."""
    examples = defaultdict(list)
    for label in labels:
        sheets, _ = read_pages(*opened(root, label))
        choices = DocumentPages(sheets, (), TODAY).choices(None) if sheets else {}
        unsigned = label | {"total": (label.get("total") or "").lstrip("-")}
        for field in (field for field in FITTED if label.get(field) and field in choices):
            examples[field].append((unsigned, choices[field].ranked))
    return examples


def weights_by_hand(field):
    table = yaml.safe_load(evidence.WEIGHTS_FILE.read_text())[field]
    return {name: numbers[0] for name, numbers in table.items()}


def fit(examples):
    """Write the weights that make the labelled values likeliest, near to those set by hand."""
    text = evidence.WEIGHTS_FILE.read_text()
    for field in FITTED:
        by_hand = weights_by_hand(field)
        for name, weight in fitted(field, examples[field]).items():
            line = rf"(?ms)(^{field}:.*?^  {name}: )\[.*?\]"
            text = re.sub(line, rf"\1[{by_hand[name]}, {weight:.1f}]", text, count=1)
    evidence.WEIGHTS_FILE.write_text(text)
    evidence.weights.cache_clear()


def validate(examples):
    """Print what each threshold gives on senders that the weights were not fitted to."""
    costs = Counter()
    for field in FITTED:
        answers = list(answers_of_folds(field, examples[field]))
        print(f"{field}: {sum(is_it for _, is_it in answers)} of {len(examples[field])} offered")
        for threshold in THRESHOLDS:
            count = Counter(is_it for belief, is_it in answers if belief >= threshold)
            cost = len(examples[field]) - count[True] + (COST_OF_WRONG - 1) * count[False]
            costs[threshold] += cost
            print(f"  {threshold:.2f}: {count[True]} right, {count[False]} wrong, cost {cost}")
    print(f"The costs of all fields: {dict(costs)}; least at {min(costs, key=costs.get)}")


def answers_of_folds(field, examples):
    """Yield each best value's belief, by weights fitted to the other folds, and if it is right."""
    agree = are_one_name if field == "sender" else operator.eq
    for fold in range(FOLDS):
        others = [example for example in examples if fold_of(example[0]) != fold]
        evidence.weights()[field] = fitted(field, others)
        for label, candidates in examples:
            choice = evidence.choose(field, candidates, agree)
            if fold_of(label) == fold and choice.found:
                belief = 0 if choice.ranked[0].is_unproven else choice.belief
                yield belief, is_right(field, choice.value, label)
    evidence.weights.cache_clear()


def fitted(field, examples):
    """Climb the likelihood. Each document has one more row, for "none of them"."""
    by_hand, rows, right, owner = weights_by_hand(field), [], [], []
    for index, (label, ranked) in enumerate(examples):
        best = {found.value: found for found in reversed(ranked)}
        candidates = [(it.evidence, is_right(field, it.value, label)) for it in best.values()]
        rows += [[name == "any" or name in holds for name in by_hand] for holds, _ in candidates]
        rows.append([False] * len(by_hand))
        right += [is_it for _, is_it in candidates] + [not any(is_it for _, is_it in candidates)]
        owner += [index] * (len(candidates) + 1)
    table, start = np.array(rows, float), np.array(list(by_hand.values()), float)
    weights = start.copy()
    for _ in range(STEPS):
        odds = np.exp(table @ weights)
        believed = odds / np.bincount(owner, odds)[owner]
        wanted = odds * right / np.bincount(owner, odds * right)[owner]
        weights += STEP * (table.T @ (wanted - believed) - PULL * (weights - start))
    return dict(zip(by_hand, weights, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("delivered", type=Path)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--fit", action="store_true", help="rewrite weights.yaml first")
    parser.add_argument("--validate", action="store_true", help="cross-validate the threshold")
    args = parser.parse_args()
    labels = [label for path in args.labels for label in json.loads(path.read_bytes())]
    examples = examples_of(args.delivered, labels) if args.fit or args.validate else {}
    if args.fit:
        fit(examples)
    if args.validate:
        validate(examples)
    score(args.delivered, labels)


if __name__ == "__main__":
    main()
