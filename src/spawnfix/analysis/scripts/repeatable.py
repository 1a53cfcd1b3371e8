"""TRANSITIONAL: ask Program instead."""

from spawnfix.old import threaded
from spawnfix.semantics import effects, set_up

affects_imports = threaded(set_up.affects_imports)
imports_package = set_up.imports_package
is_repeatable = threaded(effects.is_repeatable)
looks_outside = threaded(effects.looks_outside)
sets_up_process = threaded(set_up.sets_up_process)
