"""Mutation testing of the kernel. Needs fork and `pip install mutmut==3.10.0 coverage`.

    python -m tests.soundness.mutation --others 0.02 --budget 0.5 > mutants.jsonl

This tries every mutant of a check, and a seeded share of the others. `mutmut run` starts pytest afresh for each mutant
and leaves out decorated functions. Here the tests are collected once, and a forked child swaps in the mutant's code and
runs the tests that reach its lines. No file is changed.
"""

import argparse
import functools
import gc
import json
import os
import random
import resource
import signal
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from types import CodeType, FunctionType

import coverage
import pytest
from _pytest.runner import runtestprotocol

from .mutants import mutants

ROOT = Path(__file__).resolve().parents[2]
KERNEL = ROOT / "certify" / "kernel"
TESTS = [
    *("tests/kernel", "tests/test_corpus.py", "tests/model/test_derivatives.py", "tests/runtime/test_workers.py"),
    "tests/questions/common/test_holds.py",
    *("--ignore=tests/kernel/test_limits.py", "--ignore=tests/kernel/test_boundary.py"),
    *("-k", "not key_order and not problem_file and not the_search and (not test_workers or confirms or any_share)"),
]
OUTCOMES = {0: "survived", 1: "killed", 2: "survived within the budget"}
IDENTITY = ("module", "code", "column", "old", "new")  # without the line's number, which other edits change
HANG_FACTOR, FOREIGN_FACTOR = 3, 5


def functions(code):
    found = defaultdict(list)
    pending = [code]
    for parent in pending:
        found[parent.co_qualname].append(parent)
        pending += [constant for constant in parent.co_consts if isinstance(constant, CodeType)]
    return found


def failures(item):
    return [report.longreprtext for report in runtestprotocol(item, log=False, nextitem=None) if report.failed]


class Module:
    """A file of the kernel, and the function objects that were made from it."""

    def __init__(self, name, objects):
        self.name, self.path = name, KERNEL / f"{name}.py"
        self.source = self.path.read_text()
        original = self.compile(self.source)
        own = [f for f in objects if type(f) is FunctionType and f.__code__.co_filename == str(self.path)]
        self.live = [(f, original[f.__code__.co_qualname].index(f.__code__)) for f in own]

    def compile(self, source):
        return functions(compile(source, str(self.path), "exec"))

    def replacements(self, mutant):
        """Each function with its new code, or None if that does not compile or needs another closure."""
        try:
            code = self.compile(mutant.planted_in(self.source))
        except SyntaxError:
            return None
        pairs = [(f, new) for f, k in self.live for new in code[f.__code__.co_qualname][k : k + 1]]
        return pairs if all(new.co_freevars == f.__code__.co_freevars for f, new in pairs) else None

    def describe(self, mutant):
        about = {key: getattr(mutant, key) for key in ("line", "column", "kind", "old", "new", "is_on_a_check")}
        return {"module": self.name, "code": self.source.splitlines()[mutant.line - 1], **about}


class Run:
    """A plugin that replaces pytest's loop over the tests."""

    def __init__(self, options, output):
        self.options, self.output = options, output
        self.seconds, self.kills, self.tally = [], defaultdict(Counter), Counter()
        earlier = map(json.loads, options.only.read_text().splitlines()) if options.only else ()
        self.wanted = {tuple(about[key] for key in IDENTITY) for about in earlier}

    def pytest_runtestloop(self, session):
        self.items = session.items
        cached = [f for f in gc.get_objects() if isinstance(f, functools._lru_cache_wrapper)]
        self.caches = [f for f in cached if f.__module__.startswith("certify.kernel")]
        reached, objects = self.trace(), gc.get_objects()
        modules = [Module(name, objects) for name in self.options.modules]
        del objects
        gc.freeze()
        for module in modules:
            self.mutate(module, reached.contexts_by_lineno(str(module.path)))
        print("", *(f"{count:8} {label}" for label, count in sorted(self.tally.items())), sep="\n", file=sys.stderr)
        return True

    def forget(self):
        """A result that is cached would hide the mutant."""
        for cache in self.caches:
            cache.cache_clear()

    def trace(self):
        tracer = coverage.Coverage(data_file=None, include=[f"{KERNEL}/*"])
        with tracer.collect():
            for number, item in enumerate(self.items):
                self.forget()
                tracer.switch_context(str(number))
                start = time.process_time()
                if failed := failures(item):
                    pytest.exit(f"{item.nodeid} fails without a mutant:\n{failed[0]}", 1)
                self.seconds.append(time.process_time() - start)
        self.forget()
        print(f"{len(self.items)} tests traced in {sum(self.seconds):.0f} s", file=sys.stderr)
        return tracer.get_data()

    def is_chosen(self, about):
        identity = tuple(about[key] for key in IDENTITY)
        if self.options.only:
            return identity in self.wanted
        return about["is_on_a_check"] or random.Random(str(identity)).random() < self.options.others

    def costs(self, module, reached):
        """A test of the module's own folder that reaches much of it in little time is the likeliest to be about it."""
        breadth = Counter(int(number) for numbers in reached.values() for number in numbers if number)
        folder = ROOT / "tests" / "kernel" / Path(module.name).parts[0]
        own = {number for number in breadth if self.items[number].path.is_relative_to(folder)}
        return {n: self.seconds[n] / lines * (1 if n in own else FOREIGN_FACTOR) for n, lines in breadth.items()}

    def mutate(self, module, reached):
        costs = self.costs(module, reached)
        for mutant in mutants(module.source):
            about = module.describe(mutant)
            if not self.is_chosen(about):
                self.tally["not tried"] += 1
                continue
            tests = {int(number) for line in mutant.lines for number in reached.get(line, ()) if number}
            here, near = self.kills[module.name, mutant.lines[0]], self.kills[module.name]
            order = sorted(tests, key=lambda n: (-here[n], costs[n] / (1 + 4 * near[n])))
            outcome, last = self.attempt(module, mutant, order) if tests else ("not reached", None)
            if outcome == "killed":
                here[last] += 1
                near[last] += 1
                about["test"] = self.items[last].nodeid
            self.tally[f"{'check' if mutant.is_on_a_check else 'other'}: {outcome}"] += 1
            print(json.dumps(about | {"outcome": outcome}), file=self.output, flush=True)

    def attempt(self, module, mutant, order):
        """The outcome, and the number of the last test that was started."""
        if (replacements := module.replacements(mutant)) is None:
            return "invalid", None
        reader, writer = os.pipe()
        if not (child := os.fork()):
            status = 3
            try:
                resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
                for function, code in replacements:
                    function.__code__ = code
                status = self.run_tests(order, writer)
            finally:
                os._exit(status)
        os.close(writer)
        with open(reader) as started:
            last = [None, *map(int, started)][-1]
        return OUTCOMES.get(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "hung or crashed"), last

    def run_tests(self, order, writer):
        for number in order:
            if time.process_time() > self.options.budget:
                return 2
            os.write(writer, b"%d\n" % number)
            signal.setitimer(signal.ITIMER_PROF, 1 + HANG_FACTOR * self.seconds[number])
            item = self.items[number]
            item.repr_failure = item._repr_failure_py = lambda *_, **__: ""  # formatting is slow
            if failures(item):
                return 1
        return 0


def main():
    every = sorted(str(path.relative_to(KERNEL).with_suffix("")) for path in KERNEL.rglob("*.py"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("modules", nargs="*", default=every, help="such as goals/rules; by default the whole kernel")
    parser.add_argument("--others", type=float, default=1, help="the share to try of mutants that are not of a check")
    parser.add_argument("--budget", type=float, default=float("inf"), help="processor seconds for each mutant")
    parser.add_argument("--only", type=Path, help="lines of an earlier run: try just these mutants")
    parser.add_argument("--tests", nargs=argparse.REMAINDER, default=TESTS, help="the arguments for pytest")
    options = parser.parse_args()
    os.chdir(ROOT)
    run = Run(options, os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    return pytest.main(
        ["-q", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler", *options.tests], [run]
    )


if __name__ == "__main__":
    sys.exit(main())
