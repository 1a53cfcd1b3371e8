MASTER_PORT=29640 python train.py
