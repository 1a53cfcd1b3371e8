"""What makes a fork unsafe: CUDA, autograd or the XLA runtime started in the parent, and needed by the child."""

import ast
from collections.abc import Container, Iterator
from dataclasses import dataclass

from spawnfix.libraries import xla
from spawnfix.libraries.devices import ACCELERATORS, CUDA_PROBE, CUDA_STARTERS, Runtime
from spawnfix.old import (
    LIGHTNING,
    Chain,
    calls_before,
    can_precede,
    chains_from,
    chains_in,
    conditions_of,
    constant,
    is_switched_off,
    launch_calls,
    launches,
    may_precede,
    origins,
    program_of,
    qualified_name,
)
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.nodes import argument, arguments, called_name, function_of, moment_of, parent


@dataclass(frozen=True)
class DeviceStart:
    runtime: Runtime
    node: ast.AST
    """A call, or an import."""
    statement: ast.stmt
    """The parent's statement that led to it."""
    chain: Chain = ()
    """How the parent comes to it; empty if it only might."""


def possible_device_starts(launch: Launch) -> list[DeviceStart]:
    """All that the parent may do before this launch that would break its children if they were forked."""
    found = {start.node: start for start in evident_device_starts(launch)}
    needed = _needed_by_children(launch)
    for at in _starts(launch) if needed else ():
        for call, statement in calls_before(launch.call, at, started_by):
            if (runtime := started_by(call)) and runtime in needed:
                found.setdefault(call, DeviceStart(runtime, call, statement))
    return list(found.values())


def evident_device_starts(launch: Launch, known: Container[ast.AST] = ()) -> list[DeviceStart]:
    """Returns the starts that the parent reaches through calls that are written out, other than the `known`."""
    needed = _needed_by_children(launch)
    found: dict[ast.AST, DeviceStart] = {}
    for at in _starts(launch) if needed else ():
        for start in _started_before(launch, at, known):
            if start.runtime in needed:
                found.setdefault(start.node, start)
    return list(found.values())


@fact
def early_xla_starts(program: Program) -> dict[ast.AST, DeviceStart]:
    """The calls that start the XLA runtime in the parent before one of the program's XLA launches."""
    found: dict[ast.AST, DeviceStart] = {}
    for launch in launches(program):
        if launch.launcher.family == "xla":
            found |= {start.node: start for start in evident_device_starts(launch, found)}
    return found


def _starts(launch: Launch) -> list[Moment]:
    return list(dict.fromkeys(start for run in launch.runs for start in run.starts))


def _started_before(launch: Launch, at: Moment, known: Container[ast.AST]) -> Iterator[DeviceStart]:
    program, function = program_of(launch.call), function_of(launch.call)
    own_chain = chains_from(program, at).get(launch.call) if at and program_of(at) is program else None
    if function and own_chain is None:
        for start in _starts_among(chains_in(function), moment_of(function)):
            if start.node not in known and can_precede(start.chain, (launch.call,)):
                yield start
    if at is None and program.in_kernel:
        return
    for start in _started_in(program):
        if start.node in known:
            continue
        if not may_precede(start.statement, at):
            break
        if at is None:
            is_early = not conditions_of(start.chain[:1])  # what runs as the module is imported
        elif launch.launcher.family == "loader":
            is_early = True  # it forks anew in each epoch
        else:
            is_early = can_precede(start.chain, own_chain or (at,)) and (bool(own_chain) or start.statement is not at)
        if is_early:
            yield start


@fact
def _started_in(program: Program) -> list[DeviceStart]:
    return [start for s in program.index.statements for start in _starts_among(chains_from(program, s), s)]


def _starts_among(chains: dict[ast.AST, Chain], statement: ast.stmt) -> Iterator[DeviceStart]:
    for step, chain in chains.items():
        runtime = started_by(step) if isinstance(step, ast.Call) else "CUDA" if _imports_kernels(step) else None
        if runtime and not is_switched_off(chain) and not is_for_children(chain):
            yield DeviceStart(runtime, step, statement, chain)


def is_for_children(chain: Chain) -> bool:
    """Whether it runs only where `multiprocessing.parent_process()` is set."""
    tests = [condition.test for condition in conditions_of(chain) if condition.holds]
    return any(isinstance(test, ast.Call) and called_name(test) == "parent_process" for test in tests)


def _imports_kernels(alias: ast.AST) -> bool:
    module = getattr(parent(alias), "module", None) or getattr(alias, "name", "")
    return str(module).partition(".")[0] == "bitsandbytes"


def started_by(call: ast.Call) -> Runtime | None:
    name, word, program = qualified_name(call.func), called_name(call), program_of(call)
    if name in xla.STARTERS or call in _in_process_launches(program):
        return "XLA"
    if name == CUDA_PROBE and program.mentions("PYTORCH_NVML_BASED_CUDA_CHECK"):
        return None
    if name in CUDA_STARTERS or (word == "cuda" and not name):
        return "CUDA"
    if name in ACCELERATORS:
        return None if program.mentions("_reset_state") else "accelerate"
    if word == "backward" and isinstance(call.func, ast.Attribute):
        return "autograd"
    if word in ("from_pretrained", "pipeline") and (placement := argument(call, "device_map")):
        return "CUDA" if _maps_to_gpu(placement) else None
    device = argument(call, "device", 0 if word == "to" else None) or argument(call, "map_location")
    if device is not None and (word == "to" or name.startswith(("torch.", "transformers."))) and name != "torch.device":
        devices = {string.partition(":")[0] for string in _strings(device)}
        return "CUDA" if "cuda" in devices else "XLA" if "xla" in devices else None
    return None


@fact
def _in_process_launches(program: Program) -> set[ast.Call]:
    return {own.call for own in launch_calls(program) if own.launcher.family == "xla" and not own.starts_processes}


def _maps_to_gpu(placement: ast.expr) -> bool:
    elsewhere = ("cpu", "meta", "disk", "")
    tables = [origin for origin in origins(placement) if isinstance(origin, ast.Dict)]
    if any(constant(value) not in elsewhere for table in tables for value in table.values):
        return True
    return any(string not in elsewhere for string in _strings(placement))


def _strings(node: ast.AST, depth: int = 0) -> Iterator[str]:
    """The strings that a device argument can be made of."""
    for origin in origins(node):
        match origin:
            case ast.Constant(value=str(value)) | ast.JoinedStr(values=[ast.Constant(value=str(value)), *_]):
                yield value
            case ast.Call(args=[first, *_]) if depth < 3 and qualified_name(origin.func) == "torch.device":
                yield from _strings(first, depth + 1)


def _needed_by_children(launch: Launch) -> set[Runtime]:
    return _needs(program_of(launch.call), launch)


@fact
def _needs(program: Program, launch: Launch) -> set[Runtime]:
    family = launch.launcher.family
    if family == "xla":
        return {"XLA"}
    if launch.launcher is LIGHTNING:
        return {"CUDA"}
    if family != "accelerate" and not program.mentions("cuda", "xla", "device_map", "bitsandbytes"):
        return set()
    calls = [node for node in launch.nodes() if isinstance(node, ast.Call) and qualified_name(node.func) != CUDA_PROBE]
    if family == "loader":
        calls = [call for call in calls if getattr(function_of(call), "name", "") != "__init__"]
    needed: set[Runtime] = {runtime for call in calls if (runtime := started_by(call))} - {"accelerate"}
    if family == "accelerate":
        stays_on_cpu = any(
            qualified_name(c.func) in ACCELERATORS and constant(argument(c, "cpu")) is True for c in calls
        )
        needed |= {"accelerate"} if stays_on_cpu else {"accelerate", "CUDA"}
    if any(map(_names_gpu, calls)) or (family != "loader" and _reads_gpu_value(launch)):
        needed.add("CUDA")
    if not program.mentions("cuda"):
        needed.discard("autograd")  # it only breaks where a GPU is visible
    return needed


def _names_gpu(call: ast.Call) -> bool:
    """As in `model.to(rank)` or `init_process_group("nccl")`."""
    if argument(call, "device_ids") or any("nccl" in set(_strings(value)) for value in arguments(call)[:1]):
        return True
    device = argument(call, "device", 0) if called_name(call) == "to" else None
    return device is not None and any(word in ast.unparse(device).lower() for word in ("rank", "gpu"))


def _reads_gpu_value(launch: Launch) -> bool:
    """Whether the children use a variable such as `model = Net().cuda()`."""
    values = [b.value for run in launch.runs for found in run.reaches for b in found.variables if b.kind == "assign"]
    return any(
        isinstance(value, ast.Call)
        and not qualified_name(value.func).startswith("torch.cuda.")
        and started_by(value) == "CUDA"
        for value in values
    )
