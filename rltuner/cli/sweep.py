"""Train many runs at once on Dask, and rank them. Run again, it does only what is left.

rltuner sweep study.toml
rltuner sweep study.toml --scheduler tcp://127.0.0.1:8786
"""

import argparse

from rltuner.cli.common import Result, lines


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="TOML or YAML with [settings], and [grid] or [random]")
    parser.add_argument(
        "--dir", metavar="DIR", help="where the trials and results go (default: checkpoints/ and the file's name)"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="an existing Dask scheduler (default: a local cluster on loopback)"
    )
    parser.add_argument("--workers", metavar="N", type=int, help="processes of the local cluster (default: one a core)")


def run(arguments: argparse.Namespace) -> Result:
    from rltuner.sweeps.run import sweep

    done = sweep(arguments.file, arguments.dir, scheduler=arguments.scheduler, workers=arguments.workers)
    failed = [f"{trial['name']} failed: {trial['error']}" for trial in done.trials if trial["error"]]
    text = f"{done!r}\n\n{lines(failed, f'Trials, results.csv and report.html are in {done.directory}')}"
    return Result(
        text, done.to_json(), [] if done.ranking else ["every trial failed; mend the causes listed and run it again"]
    )
