"""Results as Markdown tables, a row as soon as it is known."""


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
