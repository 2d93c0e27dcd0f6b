"""What loading every language costs a page that needs none of them, in one run.

python benchmarks/languages.py FOLDER --weights-dir DIR [--model ppocr-v4] [--every 6]
"""

import argparse
import re
from pathlib import Path

from load import Run, reader_of, run, split_pages
from running import Running, memory_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of English or Chinese pages")
    parser.add_argument("--weights-dir", type=Path, required=True)
    parser.add_argument("--model", default="ppocr-v4")
    parser.add_argument("--every", type=int, default=1, help="time only every Nth page")
    args = parser.parse_args()
    pages, warm_up = split_pages(args.folder, args.every)
    flags = "serve", "--model", args.model, "--weights-dir", args.weights_dir
    with Running(*flags) as plain, Running(*flags, "--languages=all") as polyglot:
        results = {plain: Run(0, [], {}), polyglot: Run(0, [], {})}
        for server in results:
            run(reader_of(server), warm_up, 1)
        for page in pages:  # in turns, since a machine's speed drifts
            for server in results:
                results[server] += run(reader_of(server), [page], 1)
        added = len(re.findall("ocr_recognize: ", polyglot.log)) - 1
        memory = memory_of(polyglot.process) - memory_of(plain.process)
    same = sum(results[plain].lines[page] == results[polyglot].lines[page] for page in pages)
    print(f"{same} of {len(pages)} pages read the same.")
    print(f"Time with every language loaded: {results[plain].rate / results[polyglot].rate:.2f}x.")
    print(f"Memory for each of {added} more recognisers: {memory / added / 2**20:.0f} MB.")


if __name__ == "__main__":
    main()
