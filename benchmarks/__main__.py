"""python benchmarks lists the benchmarks. Add a name and its options to run one, or `all` to run each in turn."""

import ast
import subprocess
import sys
from pathlib import Path

from support.running import CANNOT_RUN, cannot_run, print_table

FILES = {file.stem: file for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))}


def described(name):
    return ast.get_docstring(ast.parse(FILES[name].read_text("utf-8")))


def run(name, *options):
    return subprocess.call([sys.executable, FILES[name], *options])


def run_all():
    statuses = {}
    for name in FILES:
        print(f"\n## {name}\n", flush=True)
        statuses[name] = run(name)
    words = {0: "passed", CANNOT_RUN: "skipped"}
    print_table(["Benchmark", "Outcome"], [[name, words.get(status, "FAILED")] for name, status in statuses.items()])
    return int(not words.keys() >= set(statuses.values()))


def main(name="--help", *options):
    if name in ("-h", "--help"):
        print(__doc__, "", *(f"{each:<14}{described(each).splitlines()[0]}" for each in FILES), sep="\n")
    elif name == "all":
        sys.exit(run_all())
    elif name not in FILES:
        cannot_run(f"there is no benchmark {name!r}; choose from {', '.join(FILES)}")
    elif "--help" in options and "argparse" not in FILES[name].read_text("utf-8"):
        print(described(name))
    else:
        sys.exit(run(name, *options))


if __name__ == "__main__":
    main(*sys.argv[1:])
