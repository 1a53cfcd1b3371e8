#!/bin/bash
#SBATCH --nodes=1
python -m torch.distributed.launch --master_port=29501 job.py
