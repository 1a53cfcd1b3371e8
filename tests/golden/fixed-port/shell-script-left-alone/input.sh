torchrun --nproc_per_node=2 job.py
torchrun --standalone --master_port=29501 job.py
torchrun --master_port="${PORT:-29502}" job.py
torchrun --master_port=$((29503 + RANDOM % 100)) job.py
torchrun --nnodes=2 --master_port=29504 job.py
torchrun --nnode="$1" --master_port=29505 job.py
torchrun --nnodes="${NODES:-1}" --master_port=29506 job.py
torchrun $MORE --master_port=29507 job.py
torchrun --master_addr=10.0.0.1 --master_port=29508 job.py
torchrun --rdzv_backend=c10d --rdzv_endpoint=localhost:0 job.py
deepspeed --hostfile hosts --master_port 29509 job.py
accelerate launch --main_process_port 29510 job.py
torchrun job.py --master_port 29511
echo torchrun --master_port 29512 job.py

SHARED=29513
torchrun --master_port $SHARED job.py
torchrun --nnodes 2 --master_port $SHARED job.py

CHOSEN=29514
while getopts p: flag; do CHOSEN=$OPTARG; done
torchrun --master_port $CHOSEN job.py

# spawnfix: ignore[fixed-port]
torchrun --nproc_per_node=2 \
    --master_port=29515 \
    job.py
KEPT=29516  # spawnfix: ignore
torchrun --master_port $KEPT job.py
ALSO_KEPT=29517
torchrun --master_port $ALSO_KEPT \
    job.py  # spawnfix: ignore
