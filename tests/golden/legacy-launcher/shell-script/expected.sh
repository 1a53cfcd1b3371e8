#!/bin/bash
ROOT=$(cd "$(dirname "$0")" && pwd)
python -m torch.distributed.run --nproc_per_node="$1" "$ROOT/tools/job.py"
: ${LAUNCH:="-m torch.distributed.run --nproc_per_node=2"}
python $LAUNCH -m tools.fallback
python -m torch.distributed.launch tools/borrowed.py

OPTIONS=(
    --nproc_per_node=2
)
python -m torch.distributed.run "${OPTIONS[@]}" a.py
srun python -m torch.distributed.run "${OPTIONS[@]}" b.py
python -m torch.distributed.launch --nnodes=4 tools/job.py
python -m torch.distributed.launch "$@" \
