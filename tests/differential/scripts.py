"""Scripts are put together from the same pieces as notebooks, and laid out around a main guard or a `main()`."""

from tests.differential.generate import Writer
from tests.differential.pieces import ALL_STATE, LAUNCHES, Piece, bound_names, cells_of, fill
from tests.differential.program import Program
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
    if layout.get("guarded") and layout.get("binds") != "local":
        # Such a script works under spawn, where its author may count on torch to share the model. It is left alone.
        unfit.add("model-as-an-argument")
    if layout.get("binds") == "local":
        for name, state in ALL_STATE.items():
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


def write_script(writer: Writer) -> Program:
    layout = writer.piece(LAYOUTS)
    writer.without = unfit_pieces(layout)
    settings = writer.perhaps_settings()
    states = writer.states()
    definitions, launching = writer.launch("work", [*settings, *states], "x")

    top_rows, inner_rows, set_up, changes = [], [], [], []
    for state in [*settings, *states]:
        cells = cells_of(state["cells"])
        if state in settings:
            state["percent_inside"] = 10
        rows = inner_rows if stands_inside(writer, layout, state) else top_rows
        rows.append(cells)
        set_up += cells
        if "change" in state and writer.chance(35, "change-before-the-launch"):
            changes.append(state["change"])
    workers_inside = stands_inside(writer, layout, {"shape": "workers", "percent_inside": 25})
    rows = inner_rows if workers_inside else top_rows
    rows.append(definitions)
    top, body = writer.interleave(*top_rows), [*writer.interleave(*inner_rows), *changes]

    for source in writer.course([*settings, *states], launching):
        if source in writer.definitions and not workers_inside:
            top.append(source)
        else:
            body.append(source)

    header = [writer.header()]
    if choice := writer.context.get("choice"):
        if "inside" in layout and writer.chance(70, "start-method-set-inside"):
            body.insert(0, choice)
        else:
            header.append(choice)
    if layout.get("binds") == "global":
        shared = bound_names([*set_up, *writer.definitions]) & bound_names(body)
        if shared:
            body.insert(0, f"global {', '.join(sorted(shared))}")

    source = "\n\n".join(["\n".join(header), *top, fill(layout["code"], body="\n\n".join(body))]) + "\n"
    return writer.finish([Cell("script", source)])
