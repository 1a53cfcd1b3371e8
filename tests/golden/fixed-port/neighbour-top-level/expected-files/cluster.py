import os

os.environ["MASTER_ADDR"] = "localhost"
os.environ.setdefault("MASTER_PORT", "29500")
