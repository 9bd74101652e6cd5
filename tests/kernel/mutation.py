"""Mutation testing of the kernel, with mutmut's operators. Needs fork and `pip install mutmut==3.10.0 coverage`.

    python tests/kernel/mutation.py goals/rules claims/witness > mutants.jsonl

`mutmut run` starts pytest afresh for each mutant and leaves out decorated functions. Here the tests are collected once,
and a forked child swaps in the mutant's code and runs the tests that reach its lines. No file is changed.
"""

import argparse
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
import libcst as cst
import pytest
from _pytest.runner import runtestprotocol
from libcst.metadata import MetadataWrapper, ParentNodeProvider, PositionProvider
from mutmut.mutation.mutators import mutation_operators

ROOT = Path(__file__).resolve().parents[2]
KERNEL = ROOT / "certify" / "kernel"
TESTS = [
    *("tests/kernel", "tests/test_corpus.py", "tests/qos/test_qos_forgeries.py", "tests/questions"),
    *("--ignore=tests/kernel/test_limits.py", "--ignore=tests/kernel/test_boundary.py"),
    *("-k", "not questions or rejected or cannot_swallow or cannot_vouch or cannot_pose or needs or by_hand"),
]
SWAPS = {"all": "any", "any": "all", "min": "max", "max": "min"}
OUTCOMES = {0: "survived", 1: "killed", 2: "survived within the budget"}
HANG_SECONDS = 4


def drop_check(node):
    if isinstance(node, cst.Raise) or isinstance(node.value, cst.Call | cst.Yield):
        yield cst.parse_expression("(yield from ())") if "Yield" in repr(node) else cst.Pass()


def swap_quantifier(node):
    if node.value in SWAPS:
        yield cst.Name(SWAPS[node.value])


# mutmut has no operator for a forgotten check, which is the likeliest fault in a kernel.
OPERATORS = [*mutation_operators, (cst.Raise | cst.Expr, "drop", drop_check), (cst.Name, "swap", swap_quantifier)]


def mutants(source):
    """Each mutant of a function's body as (description, lines of its statement, source). Text is not mutated."""
    wrapper = MetadataWrapper(cst.parse_module(source))
    places, parents = wrapper.resolve(PositionProvider), wrapper.resolve(ParentNodeProvider)
    lines = [*source.splitlines(keepends=True), ""]
    for node, place in places.items():
        chain = [node]
        while chain[-1] in parents:
            chain.append(parents[chain[-1]])
        if not any(isinstance(n, cst.FunctionDef | cst.Lambda) and n.body in chain for n in chain):
            continue
        if isinstance(node, cst.BaseString) or any(
            isinstance(n, cst.Raise | cst.FormattedString | cst.Annotation | cst.Param) for n in chain[1:]
        ):
            continue
        whole = places[
            [n for n in chain if isinstance(n, cst.BaseExpression | cst.BaseSmallStatement) or n is node][-1]
        ]
        before = "".join(lines[: place.start.line - 1]) + lines[place.start.line - 1][: place.start.column]
        after = lines[place.end.line - 1][place.end.column :] + "".join(lines[place.end.line :])
        for kind, name, operator in OPERATORS:
            for changed in operator(node) if isinstance(node, kind) else ():
                old, new = source[len(before) : len(source) - len(after)], wrapper.module.code_for_node(changed)
                about = {"line": place.start.line, "column": place.start.column, "kind": name, "old": old, "new": new}
                yield about, range(whole.start.line, whole.end.line + 1), before + new + after


def functions(code):
    found = defaultdict(list)
    pending = [code]
    for parent in pending:
        found[parent.co_qualname].append(parent)
        pending += [constant for constant in parent.co_consts if isinstance(constant, CodeType)]
    return found


class Run:
    def __init__(self, options, output):
        self.options, self.output = options, output
        self.seconds, self.kills = {}, defaultdict(Counter)

    def passes(self, item):
        return not any(report.failed for report in runtestprotocol(item, log=False, nextitem=None))

    def pytest_runtestloop(self, session):
        tracer = coverage.Coverage(data_file=None, include=[f"{KERNEL}/*"])
        with tracer.collect():
            for number, item in enumerate(session.items):
                tracer.switch_context(str(number))
                start = time.process_time()
                if not self.passes(item):
                    pytest.exit(f"{item.nodeid} fails without a mutant", 1)
                self.seconds[number] = time.process_time() - start
        for name in self.options.modules:
            path = KERNEL / f"{name}.py"
            self.mutate(path, tracer.get_data().contexts_by_lineno(str(path)), session.items)
        return True

    def mutate(self, path, reached, items):
        source = path.read_text()
        original = functions(compile(source, str(path), "exec"))
        gc.unfreeze()
        live = [
            (f, original[f.__code__.co_qualname].index(f.__code__))
            for f in gc.get_objects()
            if type(f) is FunctionType and f.__code__.co_filename == str(path)
        ]
        if not live:
            pytest.exit(f"{path} is not the module that was imported", 1)
        gc.freeze()
        found = [({"module": path.stem, **about}, *rest) for about, *rest in mutants(source)]
        print(f"{path.stem}: {len(found)} mutants", file=sys.stderr)
        if self.options.only:
            wanted = [json.loads(line) for line in self.options.only.read_text().splitlines()]
            found = [m for m in found if any(m[0].items() <= other.items() for other in wanted)]
        for about, lines, text in random.Random(0).sample(found, min(len(found), self.options.sample)):
            tests = {int(number) for line in lines for number in reached.get(line, ()) if number}
            here, near = self.kills[path, lines[0]], self.kills[path]
            order = sorted(tests, key=lambda n: (-here[n], -near[n], self.seconds[n]))
            try:
                code = functions(compile(text, str(path), "exec"))
            except SyntaxError:
                outcome, last = "invalid", None
            else:
                outcome, last = self.attempt(live, code, items, order) if tests else ("not reached", None)
            if outcome == "killed":
                here[last] += 1
                near[last] += 1
                about["test"] = items[last].nodeid
            print(json.dumps(about | {"outcome": outcome}), file=self.output, flush=True)

    def attempt(self, live, code, items, order):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            status = 3
            try:
                resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
                for function, k in live:
                    for new in code[function.__code__.co_qualname][k : k + 1]:
                        if new.co_freevars == function.__code__.co_freevars:
                            function.__code__ = new
                status = self.run_tests(items, order, writer)
            finally:
                os._exit(status)
        os.close(writer)
        with open(reader) as started:
            last = [None, *map(int, started)][-1]
        return OUTCOMES.get(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "hung or crashed"), last

    def run_tests(self, items, order, writer):
        for number in order:
            if time.process_time() > self.options.budget:
                return 2
            os.write(writer, b"%d\n" % number)
            signal.setitimer(signal.ITIMER_PROF, 1 + HANG_SECONDS * self.seconds[number])
            items[number].repr_failure = items[number]._repr_failure_py = lambda *_, **__: ""  # formatting is slow
            if not self.passes(items[number]):
                return 1
        return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+")
    parser.add_argument("--budget", type=float, default=float("inf"), help="processor seconds for each mutant")
    parser.add_argument("--sample", type=int, default=sys.maxsize, help="a seeded sample of each module's mutants")
    parser.add_argument("--only", type=Path, help="lines of an earlier run: try just these mutants")
    parser.add_argument("--tests", nargs="+", default=TESTS)
    options = parser.parse_args()
    os.chdir(ROOT)
    sys.path[0] = str(ROOT)
    run = Run(options, os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    sys.exit(pytest.main(["-q", "--capture=sys", "-p", "no:cacheprovider", *options.tests], [run]))
