"""Markdown tables, printed as their rows are measured."""

from collections.abc import Iterator

Rows = Iterator[tuple[str, ...]]


def print_table(rows: Rows) -> None:
    heading = " | ".join(next(rows))
    print(f"| {heading} |\n{'|---' * (heading.count('|') + 1)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
