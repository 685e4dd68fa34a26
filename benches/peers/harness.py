"""Checks and times Python rivals for the benchmark program, which talks to it in lines of JSON.

A workload is a generator. It takes the arrays that the Rust side shared, as arguments of the same
names, and yields `Peer`s. Of several peers with one name, the fastest counts.
"""

import inspect
import json
import os
import statistics
import sys
import timeit
import traceback
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional

import numpy as np
from threadpoolctl import threadpool_limits

SAMPLE_SECONDS = 0.01
TURN_SECONDS = 0.25
WORKLOADS = {}


class Peer(NamedTuple):
    name: str
    call: Callable[[], Any]
    # Makes what is compared out of what `call` returns, untimed.
    output: Optional[Callable[[Any], Any]] = None
    # How many inputs one call goes through. Times are for one.
    inputs: int = 1


def workload(*names):
    def register(function):
        WORKLOADS.update(dict.fromkeys(names, function))
        return function

    return register


def flatten(output):
    if isinstance(output, (tuple, list)):
        return np.concatenate([flatten(part) for part in output] or [[]])
    if hasattr(output, "double"):  # NumPy cannot take a bfloat16 tensor.
        output = output.double()
    return np.asarray(output, dtype=np.float64).ravel()


def check(peer, expected, tolerance):
    peer.call()  # The second call is the one that finds a used output, as all timed calls do.
    result = peer.call()
    output = flatten(peer.output(result) if peer.output else result)
    np.testing.assert_allclose(output, expected, rtol=0, atol=tolerance, err_msg=peer.name)


def median_ns(call):
    once = min(timeit.repeat(call, number=1, repeat=2))
    calls = max(1, int(SAMPLE_SECONDS / once))
    samples = max(3, int(TURN_SECONDS / (once * calls)))
    return statistics.median(timeit.repeat(call, number=calls, repeat=samples)) / calls * 1e9


def best_ns(peer, set_threads):
    """The better of one thread and all."""
    times = []
    for threads in {1, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()}:
        with threadpool_limits(threads):
            set_threads(threads)
            times.append(median_ns(peer.call))
    return min(times) / peer.inputs


def measure(name, folder, set_threads):
    if name not in WORKLOADS:
        return {}
    data = {}
    for file in Path(folder).glob("*.bin"):
        key, dtype, _ = file.name.split(".")
        data[key] = np.fromfile(file, dtype)
    peers = WORKLOADS[name]
    times = {}
    for peer in peers(*(data[key] for key in inspect.signature(peers).parameters)):
        check(peer, data["expected"], data["tolerance"][0])
        ns = 0 if "--test" in sys.argv else best_ns(peer, set_threads)
        times[peer.name] = min(ns, times.get(peer.name, ns))
    return times


def serve(set_threads=lambda threads: None):
    # Libraries print, so answers get the real standard output to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    print(json.dumps({"Ok": {}}), file=answers, flush=True)
    for request in sys.stdin:
        try:
            answer = {"Ok": measure(*json.loads(request), set_threads)}
        except Exception:
            answer = {"Err": traceback.format_exc()}
        print(json.dumps(answer), file=answers, flush=True)
