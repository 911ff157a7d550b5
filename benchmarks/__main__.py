"""Race leiju against its peers, and bring the table in docs/speed.md up to date."""

import argparse
import pickle
import re
import sys
import tempfile
from pathlib import Path

from benchmarks import headlines, table
from benchmarks.contestant import Timing, race
from benchmarks.row import OURS, Row, all_rows


def run(row: Row, only: list[str] | None) -> tuple[str | None, bool]:
    """Race one row. Returns its line of the table, if there is one, and whether all went well."""
    print(row.name, flush=True)
    try:
        data = row.data()
    except FileNotFoundError as error:
        print(f"  skipped: {error}")
        return None, True
    outcomes: dict[str, Timing | str] = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data")
        file.write_bytes(pickle.dumps(data))
        for name in (name for name in row.contestants if only is None or name in (OURS, *only)):
            outcome = outcomes[name] = race(row.name, name, file)
            print(f"  {name}: {outcome if isinstance(outcome, str) else table.duration(outcome.seconds)}", flush=True)
    ours = outcomes[OURS]
    if isinstance(ours, str):
        return None, False
    verdicts = {
        name: row.agree(ours.answer, theirs.answer, *data)
        for name, theirs in outcomes.items()
        if name != OURS and isinstance(theirs, Timing)
    }
    remarks = {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, str)}
    remarks |= {name: "**answers differ**" for name, verdict in verdicts.items() if not verdict}
    return table.line(row, outcomes, remarks), all(verdicts.values())


def main() -> int:
    """Exits with 1 if leiju fails or its answer differs from a peer's."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="run the rows whose names match (default: all)")
    parser.add_argument("--list", action="store_true", help="name the rows, and run nothing")
    parser.add_argument("--only", nargs="*", metavar="PEER", help="race just these peers, or none; the table stays")
    options, rows = parser.parse_args(), all_rows()
    chosen = [name for name in rows if any(re.search(pattern, name, re.I) for pattern in options.patterns or [""])]
    if not chosen:
        parser.error("no row matches; --list names them all")
    if options.list:
        print(*chosen, sep="\n")
        return 0
    all_well = True
    for name in chosen:
        line, well = run(rows[name], options.only)
        all_well &= well
        if line:
            print(line, flush=True)
        if line and options.only is None:
            table.rewrite(table.PAGE, name, line, list(rows))
            headlines.refresh()
    return 0 if all_well else 1


if __name__ == "__main__":
    sys.exit(main())
