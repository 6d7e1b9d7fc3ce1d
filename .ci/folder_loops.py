#!/usr/bin/env python3
"""Fails if the folders of the named C++ files include each other in a loop. Run it from the include root."""

import os
import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def includes_by_folder(files: list[Path]) -> dict[Path, dict[Path, str]]:
    """For each folder, the other folders that it includes, with an example of each."""
    folders: dict[Path, dict[Path, str]] = defaultdict(dict)
    for file in files:
        for name in INCLUDE.findall(file.read_text()):
            header = next((path for path in (file.parent / name, Path(name)) if path.is_file()), file)
            folder = Path(os.path.normpath(header.parent))
            if folder != file.parent:
                folders[file.parent].setdefault(folder, f"{file} includes {name}")
    return folders


def main() -> int:
    folders = includes_by_folder([Path(name) for name in sys.argv[1:]])
    try:
        TopologicalSorter(folders).prepare()
    except CycleError as loop:
        steps = [folders[user][used] for user, used in pairwise(reversed(loop.args[1]))]
        print("These folders include each other in a loop:", *steps, sep="\n  ", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
