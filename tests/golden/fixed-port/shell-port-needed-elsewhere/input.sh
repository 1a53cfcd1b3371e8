torchrun --master_port=29501 missing.py
torchrun --master_port=29502 job.py --url tcp://127.0.0.1:29502
torchrun --master_port=29503 url.py
bash -c 'deepspeed --master_port 29504 job.py'
