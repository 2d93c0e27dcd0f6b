"""Overload, kills, bad pages and bad callers against the real service, on this machine's loopback.

python benchmarks/stress.py [--seconds 30] [--mutations 2000] [--only NAME...]

A request counts as answered if it gets exactly the result that it gets on an idle server. It counts
as refused if it gets 429 or 503 with Retry-After, or the right error for a bad request. Any other
request is lost, and then the exit status is 1.
`--only stall_` runs just the scenarios that time a small page beside a hazard.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import hazards
from callers import PAGES
from running import Running, peak_memory
from scenarios import SCENARIOS
from stalls import STALLS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--mutations", type=int, default=2000)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of scenarios' names")
    args, lost = parser.parse_args(), 0
    chosen = [x for x in SCENARIOS + STALLS if any(part in x.__name__ for part in args.only)]
    print("| | Sent | Answered | Refused | Lost | Peak PSS MB | |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        cache, models = Path(folder, "cache"), hazards.write_trap(Path(folder, "models"))
        flags = "--weights-dir", args.weights_dir, "--cache-dir", cache
        server = Running("serve", *flags, "--repository", models, command=hazards.FEW_FILES)
        with server, peak_memory(server.process) as peak:
            expected = [server.post(data).raise_for_status().content for data in PAGES]
            setup = SimpleNamespace(
                server=server, expected=expected, flags=flags, cache=cache, args=args
            )
            for scenario in chosen:
                peak[0] = 0
                seen, remark = scenario(setup)
                counts = (
                    seen.total(),
                    seen["answered"],
                    seen["refused"],
                    seen["lost"],
                    peak[0] >> 20,
                )
                cells = " | ".join(map(str, counts))
                print(f"| {scenario.__doc__} | {cells} | {remark} |", flush=True)
                lost += seen["lost"]
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
