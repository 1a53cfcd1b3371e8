import subprocess

subprocess.run(["python", "-m", "torch.distributed.launch"] + ["--use_env"] + ["main.py"])
