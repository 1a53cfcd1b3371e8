"""The commands that start a group of ranks, and how each is told its machines and its port.

Options are spelled without their dashes in front, and with underscores.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class CommandLauncher:
    label: str
    programs: tuple[str, ...]
    """Each is the first word of a command, or its first two."""
    modules: tuple[str, ...]
    """`python -m` runs it by these names."""
    switches: frozenset[str]
    """These options take no value. Every other takes one."""
    node_count: str
    other_nodes: tuple[str, ...] = ()
    """These options may bring in other machines."""
    node_rank: str = "node_rank"
    port: str | None = None
    """The launch fails if the port in this option is taken."""
    address: str = "master_addr"
    config_file: str | None = None
    """This option names a YAML file, whose keys stand in for options."""
    hosts_store: bool = False
    """The launcher itself listens on the port, so a rank that chooses another one finds nobody."""
    passes_rank: bool = False
    """The script gets its local rank as an argument."""


_OF_TORCH = frozenset({"standalone", "m", "module", "no_python", "run_path", "virtual_local_rank", "use_env"})

TORCHRUN = CommandLauncher(
    label="torchrun",
    programs=("torchrun",),
    modules=("torch.distributed.run",),
    switches=_OF_TORCH,
    node_count="nnodes",
    port="master_port",
    hosts_store=True,
)
OLD_LAUNCHER = CommandLauncher(
    label="torch.distributed.launch",
    programs=(),
    modules=("torch.distributed.launch",),
    switches=_OF_TORCH,
    node_count="nnodes",
    port="master_port",
    hosts_store=True,
    passes_rank=True,
)
# On one machine, accelerate goes to a free port by itself when `--main_process_port` is taken.
ACCELERATE = CommandLauncher(
    label="accelerate launch",
    programs=("accelerate launch", "accelerate-launch"),
    modules=("accelerate.commands.launch",),
    switches=frozenset(
        {"q", "quiet", "cpu", "multi_gpu", "tpu", "enable_cpu_affinity", "same_network", "m", "module", "no_python"}
        | {"use_deepspeed", "use_fsdp", "use_parallelism_config", "use_megatron_lm", "use_cpu", "fp16", "debug"}
        | {"dynamo_use_fullgraph", "dynamo_use_dynamic", "dynamo_use_regional_compilation", "downcast_bf16"}
        | {"tpu_cluster", "no_tpu_cluster", "tpu_use_sudo", "fp8_use_autocast_during_eval"}
    ),
    node_count="num_machines",
    other_nodes=("deepspeed_hostfile", "mpirun_hostfile", "tpu_cluster"),
    node_rank="machine_rank",
    address="main_process_ip",
    config_file="config_file",
)
DEEPSPEED = CommandLauncher(
    label="deepspeed",
    programs=("deepspeed",),
    modules=("deepspeed.launcher.runner",),
    switches=frozenset(
        {"module", "no_python", "no_local_rank", "no_ssh", "no_ssh_check", "force_multi", "save_pid", "q", "quiet"}
        | {"elastic_training", "bind_cores_to_rank"}
    ),
    node_count="num_nodes",
    other_nodes=("hostfile", "H", "launcher", "force_multi"),
    port="master_port",
    passes_rank=True,
)
PYTHON = CommandLauncher(
    label="python",
    programs=(),
    modules=(),
    switches=frozenset({"m", "u", "B", "O", "OO", "E", "I", "s", "S", "P", "b", "i", "q", "v"}),
    node_count="",
)
"""It starts no ranks, and only leads to its script."""

COMMAND_LAUNCHERS = (TORCHRUN, OLD_LAUNCHER, ACCELERATE, DEEPSPEED)
COMMAND_WORDS = tuple(word for row in COMMAND_LAUNCHERS for word in (*row.programs, *row.modules))
NAMES_LAUNCHER = re.compile("|".join(re.escape(word).replace(r"\ ", r"[\s\\]+") for word in COMMAND_WORDS))
SCHEDULER = re.compile(r"(?m)^#(?:SBATCH|PBS|BSUB|\$ -)|^(?![ \t]*#).*\$\{?(?:SLURM|PBS|LSB|OMPI|PMI)_")
