"""What the other scripts cost a page that needs none of them, in one run.

python benchmarks/languages.py FOLDER --weights-dir DIR [--model ppocr-v4] [--every 6]

The default and `--languages all` are compared with `--languages en`, which has no other script.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

from load import Run, reader_of, run, split_pages
from running import Running, memory_of

BASELINE = "--languages en"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of English or Chinese pages")
    parser.add_argument("--weights-dir", type=Path, required=True)
    parser.add_argument("--model", default="ppocr-v4")
    parser.add_argument("--every", type=int, default=1, help="time only every Nth page")
    args = parser.parse_args()
    pages, warm_up = split_pages(args.folder, args.every)
    command = "serve", "--model", args.model, "--weights-dir", args.weights_dir
    with ExitStack() as stack:
        servers = {
            flags: stack.enter_context(Running(*command, *flags.split()))
            for flags in (BASELINE, "", "--languages all")
        }
        results = {flags: Run(0, [], {}) for flags in servers}
        for server in servers.values():
            run(reader_of(server), warm_up, 1)
        for page in pages:  # in turns, since a machine's speed drifts
            for flags, server in servers.items():
                results[flags] += run(reader_of(server), [page], 1)
        memory = {flags: memory_of(server.process) for flags, server in servers.items()}
    baseline = results.pop(BASELINE)
    for flags, result in results.items():
        same = sum(result.lines[page] == baseline.lines[page] for page in pages)
        print(
            f"{flags or 'The default'}: {same} of {len(pages)} pages read the same, in "
            f"{baseline.rate / result.rate:.2f} times the time, with "
            f"{(memory[flags] - memory[BASELINE]) / 2**20:+.0f} MB."
        )


if __name__ == "__main__":
    main()
