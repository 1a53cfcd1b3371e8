#!/bin/bash
torchrun --nproc_per_node=2 --master_port=29501 job.py
torchrun --master-addr localhost --master-port "29502" job.py
torchrun --rdzv_backend=c10d --rdzv_endpoint=localhost:29503 job.py
torchrun --nnodes=1 --rdzv_endpoint="localhost:29504" job.py
torchrun --master_port 0 job.py
nohup deepspeed --master_port 29505 job.py > log 2>&1 &

NODES=1
export PORT=29506
OPTIONS="--nnodes $NODES
         --master_port $PORT"
for seed in 1 2; do
    torchrun $OPTIONS job.py --seed $seed
done
uv run python -m torch.distributed.run $OPTIONS job.py

QUOTED='29507'
ARRAY=(--master_port "$QUOTED")
torchrun "${ARRAY[@]}" job.py
