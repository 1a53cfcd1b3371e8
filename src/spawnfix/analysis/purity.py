"""TRANSITIONAL: ask Program instead."""

from spawnfix.old import threaded
from spawnfix.semantics import constants, defining, effects

is_immutable = threaded(constants.is_immutable)
is_constant = threaded(constants.is_constant)
run_when_defined = threaded(defining.run_when_defined)
may_run_at_import = threaded(effects.may_run_at_import)
