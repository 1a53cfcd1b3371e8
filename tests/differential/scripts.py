"""Scripts are put together from the same pieces as notebooks, and laid out around a main guard or a `main()`."""

import symtable
from random import Random

from tests.differential.generate import CONTEXTS, LAUNCHES, STATE, Piece, Program, Writer, cells_of, fill
from tests.harness.cells import Cell

GUARD = 'if __name__ == "__main__":\n    $body'
MAIN = "def main():\n    $body\n\n\n"
GUARDED_MAIN = MAIN + fill(GUARD, body="main()")

# The `code` of a layout holds the launches. Set-up and workers stand either inside it too, or at the top level.
# `inside` names that place, and `guarded` says that the author wrote a guard.
# `binds` says what the names that are bound inside `main()` become. With `local`, every worker is a closure.
LAYOUTS: dict[str, Piece] = {
    "no-guard": {"code": "$body", "weight": 3},
    "guard": {"code": GUARD, "inside": "guard", "guarded": True, "weight": 4},
    "guarded-main": {"code": GUARDED_MAIN, "inside": "main", "guarded": True, "binds": "global", "weight": 3},
    "unguarded-main": {"code": MAIN + "main()", "inside": "main", "binds": "global"},
    "closures-in-main": {"code": GUARDED_MAIN, "inside": "locals", "guarded": True, "binds": "local"},
}


def unfit_pieces(layout: Piece) -> set[str]:
    """With these pieces, a script of this layout would fail even under fork, or would have two guards."""
    unfit = {"timed-cell"}
    if "inside" in layout:
        unfit.add("main-guard")
    if layout.get("binds") == "local":
        for name, state in STATE.items():
            if "scope" in state:
                unfit.add(name)
        for name, launcher in LAUNCHES["launchers"].items():
            if launcher.get("pool", True):
                unfit.add(name)
    return unfit


def stands_inside(writer: Writer, layout: Piece, piece: Piece) -> bool:
    """Draws whether a piece stands with the launches, and records that as a shape such as `constant@guard`."""
    if "inside" not in layout:
        return True
    if layout.get("binds") == "local":
        inside = True
    elif "binds" in layout and piece.get("scope") == "module":
        inside = False
    elif layout.get("guarded") and piece.get("once"):
        inside = True
    else:
        inside = writer.chance(piece.get("percent_inside", 50))
    place = layout["inside"] if inside else "top"
    writer.shapes.append(f"{piece['shape']}@{place}")
    return inside


def bound_names(sources: list[str]) -> set[str]:
    names = set()
    for symbol in symtable.symtable("\n".join(sources), "script", "exec").get_symbols():
        if symbol.is_assigned() or symbol.is_imported():
            names.add(symbol.get_name())
    return names


def write_script(random: Random) -> Program:
    """Draws one script. Under fork it runs to its end, and prints what it computes on lines that start with `=`."""
    writer = Writer(random)
    layout = writer.piece(LAYOUTS)
    writer.without = unfit_pieces(layout)
    context = writer.piece(CONTEXTS)
    states = writer.states(context["name"])
    definitions, launching = writer.launch("work", context["name"], states, "x")

    top_rows, inner_rows, set_up, changes = [], [], [], []
    for state in states:
        cells = cells_of(state["cells"])
        rows = inner_rows if stands_inside(writer, layout, state) else top_rows
        rows.append(cells)
        set_up += cells
        if "change" in state and writer.chance(35, "change-before-the-launch"):
            changes.append(state["change"])
    workers_inside = stands_inside(writer, layout, {"shape": "workers", "percent_inside": 25})
    rows = inner_rows if workers_inside else top_rows
    rows.append(definitions)
    top, body = writer.interleave(*top_rows), [*writer.interleave(*inner_rows), *changes]

    for source in writer.course(context["name"], states, launching):
        if source in writer.definitions and not workers_inside:
            top.append(source)
        else:
            body.append(source)

    header = [*dict.fromkeys(writer.imports), *context["cells"].split("\n")]
    if "set_start_method" in header[-1] and "inside" in layout and writer.chance(70, "start-method-set-inside"):
        body.insert(0, header.pop())
    if layout.get("binds") == "global":
        shared = bound_names([*set_up, *writer.definitions]) & bound_names(body)
        if shared:
            body.insert(0, f"global {', '.join(sorted(shared))}")

    source = "\n\n".join(["\n".join(header), *top, fill(layout["code"], body="\n\n".join(body))]) + "\n"
    if writer.chance(15, "two-space-indent"):
        source = source.replace("    ", "  ")
    return Program((Cell("script", source),), tuple(dict.fromkeys(writer.shapes)))
