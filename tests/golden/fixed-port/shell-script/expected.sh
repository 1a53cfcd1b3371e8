#!/bin/bash
torchrun --nproc_per_node=2 --standalone --local_addr=127.0.0.1 job.py
torchrun --local-addr localhost --standalone job.py
torchrun --rdzv_backend=c10d --rdzv_endpoint=localhost:0 job.py
torchrun --nnodes=1 --standalone --local_addr=localhost job.py
torchrun --standalone --local_addr 127.0.0.1 job.py
nohup deepspeed --master_port $(python3 -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])') job.py > log 2>&1 &

NODES=1
export PORT=$(python3 -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])')  # several nodes need a fixed port
OPTIONS="--nnodes $NODES
         --master_port $PORT"
for seed in 1 2; do
    torchrun $OPTIONS job.py --seed $seed
done
uv run python -m torch.distributed.run $OPTIONS job.py

QUOTED=$(python3 -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])')
ARRAY=(--master_port "$QUOTED")
torchrun "${ARRAY[@]}" job.py
