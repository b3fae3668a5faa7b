"""Exits with 0 only if checks.py, beside this file, runs to its end on the solution that is given by path."""

import importlib.util
import multiprocessing
import sys
from pathlib import Path

SECONDS = 30


def check(solution_path, passed):
    # Compiled under no file's name, so that an error does not quote the tests.
    checks = compile(Path(__file__).with_name("checks.py").read_text("utf-8"), "<checks>", "exec")
    spec = importlib.util.spec_from_file_location("solution", solution_path)
    solution = sys.modules["solution"] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(solution)
        exec(checks, dict(vars(solution)))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    passed.set()


if __name__ == "__main__":
    # The solution can end its process with any status, so that status counts for nothing.
    passed = multiprocessing.Event()
    child = multiprocessing.Process(target=check, args=(sys.argv[1], passed))
    child.start()
    child.join(SECONDS)
    if child.is_alive():
        print(f"Still running after {SECONDS} seconds.")
        child.kill()
    sys.exit(0 if passed.is_set() else "The checks did not all pass.")
