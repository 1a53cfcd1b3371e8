torchrun --nproc_per_node=2 job.py
