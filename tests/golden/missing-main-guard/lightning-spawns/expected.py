import lightning as L
from model import Net

if __name__ == "__main__":
    trainer = L.Trainer(devices=2, strategy="ddp_spawn")
    trainer.fit(Net())
