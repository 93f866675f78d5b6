"""The command behind every rule: `python -m desip.study.run JOB --input ... --output ...`."""

import argparse
import json
import logging
import os
import sys
import time
from importlib import import_module
from pathlib import Path

from desip.errors import InputError
from desip.garbage import collect_rarely

log = logging.getLogger("desip")


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("job", type=json.loads)
    parser.add_argument("--input", type=Path, nargs="*")
    parser.add_argument("--output", type=Path, nargs="+")
    parser.add_argument("--log", type=Path)
    given = parser.parse_args()

    log.setLevel(logging.DEBUG)
    log.addHandler(logging.FileHandler(given.log, "w", encoding="utf-8"))
    log.addHandler(terminal := logging.StreamHandler())
    terminal.setLevel(logging.INFO)
    log.debug("%s", json.dumps(given.job))
    try:
        stage = import_module(f"desip.study.stages.{given.job['stage']}")
        stage.run(given.input, given.output, **given.job["settings"])
    except (InputError, OSError) as error:
        log.debug("Traceback:", exc_info=True)
        log.error("Error: %s", error)
        return 1
    except Exception:
        log.exception("The job failed.")
        return 1
    log.debug("Done in %.2f CPU-seconds.", time.process_time())
    return 0


if __name__ == "__main__":
    collect_rarely()
    status = main()
    logging.shutdown()
    sys.stdout.flush()
    os._exit(status)  # Tearing down Numba and pandas would take a tenth of a short job.
