python -m torch.distributed.launch --nproc_per_node=2 job.py
