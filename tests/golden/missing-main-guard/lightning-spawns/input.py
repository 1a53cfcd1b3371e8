import lightning as L
from model import Net

trainer = L.Trainer(devices=2, strategy="ddp_spawn")
trainer.fit(Net())
