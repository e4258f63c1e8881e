#!/usr/bin/env python3
"""Make thousands of calls into cuBLAS, cuBLASLt and cuSOLVER, and print or check what each did.

A line has a trial's settings, its status, what the library printed, and the arrays that changed. h100.txt
is what this printed on an H100, with NVIDIA's libraries in LD_LIBRARY_PATH.
"""

import argparse
import itertools
import math
import multiprocessing
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "src/api/generate"))

from arguments import Call
from calls import NOT_COMPARED
from library_headers import read_prototypes
from matmul import MATMUL, Described
from session import Session
from settings import SEQUENCES
from trials import all_trials


def perform(session, prototypes, trial):
    if trial.function in MATMUL:
        return Described(session, trial.settings).run(trial.function)
    if trial.function == "settings":
        return list(map(str, SEQUENCES[trial.settings["of"]](session)))
    return Call(session, prototypes, trial.function, trial.settings).run()


def serve(prototypes, trials, pipe):
    session = Session()
    session.listen()
    for trial in trials:
        signal.alarm(20)
        try:
            pipe.send(" ".join(perform(session, prototypes, trial)))
        except ChildProcessError:
            pipe.send("fault")
            return


def outcomes_of(prototypes, trials):
    """A trial may end its process or its context, and then another process takes over."""
    outcomes = []
    while len(outcomes) < len(trials):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        arguments = prototypes, trials[len(outcomes) :], sender
        child = multiprocessing.get_context("spawn").Process(target=serve, args=arguments)
        child.start()
        sender.close()
        try:
            while True:
                outcomes.append(receiver.recv())
        except EOFError:
            child.join()
        if child.exitcode:
            outcomes.append("crash")
        if outcomes[-8:] == ["crash"] * 8:
            break
    return outcomes + ["untried"] * (len(trials) - len(outcomes))


def same_word(got, wanted):
    (name, _, value), (wanted_name, _, wanted_value) = got.partition("~"), wanted.partition("~")
    if got == wanted or not (value and wanted_value and name == wanted_name):
        return got == wanted
    return math.isclose(float(value), float(wanted_value), rel_tol=1e-4, abs_tol=5e-4)


def read_recording(path):
    recorded, function = {}, None
    for line in path.read_text().splitlines():
        if line.startswith("== "):
            function = line[3:]
        else:
            settings, _, outcome = line.partition(": ")
            recorded[function, settings] = outcome
    return recorded


def count_differences(results, recorded):
    count = 0
    for trial, outcome in results:
        wanted = recorded.get((trial.function, trial.own), "not recorded")
        pairs = itertools.zip_longest(outcome.split(), wanted.split(), fillvalue="")
        if not all(itertools.starmap(same_word, pairs)) and (trial.function, trial.own) not in NOT_COMPARED:
            print(f"{trial.function} {trial.own}: {outcome}  |  H100: {wanted}")
            count += 1
    print(f"{count} of {len(results)} trials differ")
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the functions to try")
    parser.add_argument("--toolkit", type=Path, default="/usr/local/cuda")
    parser.add_argument("--against", type=Path, help="print only how the outcomes differ from this recording")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    prototypes = read_prototypes(args.toolkit, "g++")
    trials = [trial for trial in all_trials(prototypes) if re.search(args.only, trial.function)]
    share = math.ceil(len(trials) / args.jobs)
    with ThreadPoolExecutor(args.jobs) as pool:
        shares = (trials[start : start + share] for start in range(0, len(trials), share))
        outcomes = itertools.chain(*pool.map(lambda some: outcomes_of(prototypes, some), shares))
    results = list(zip(trials, outcomes, strict=True))
    if args.against:
        return 1 if count_differences(results, read_recording(args.against)) else 0
    for function, group in itertools.groupby(results, lambda result: result[0].function):
        print("==", function)
        for trial, outcome in group:
            print(f"{trial.own}: {outcome}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
