"""Runs numbered trials and counts how they end."""

import argparse
import random
import sys
import time
import traceback
from collections import Counter


class Wrong(Exception):
    """certify gave an answer that the oracle knows to be false."""


class Refused(Exception):
    """certify refused an input that it may refuse. The message is the label to count."""


def run(trial, count, seed, first=0):
    """Returns the tally of the labels that `trial` yields, and a report for each wrong answer or crash."""
    tally, faults = Counter(), []
    for number in range(first, first + count):
        try:
            tally.update(list(trial(random.Random(f"{seed}/{number}"))))
        except Refused as refusal:
            tally[str(refusal)] += 1
        except Wrong as wrong:
            tally["WRONG"] += 1
            faults.append(f"seed {seed}, trial {number}: wrong: {wrong}")
        except Exception:
            tally["CRASH"] += 1
            faults.append(f"seed {seed}, trial {number}: crash: {traceback.format_exc(limit=-4)}")
    return tally, faults


def main(trial, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial, to repeat one")
    options = parser.parse_args()
    start = time.process_time()
    tally, faults = run(trial, options.count, options.seed, options.first)
    print(*faults, *(f"{count:8} {label}" for label, count in sorted(tally.items())), sep="\n")
    cost = 1000 * (time.process_time() - start) / options.count
    print(f"{options.count} trials, {tally['WRONG']} wrong, {tally['CRASH']} crashed, {cost:.1f} ms of CPU each")
    sys.exit(bool(faults))
