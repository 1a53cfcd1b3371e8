import lightning as L
import torch

weights = torch.load("weights.pt")


class Net(L.LightningModule):
    def training_step(self, batch):
        return (batch * weights).sum()


L.Trainer(devices=2, strategy="ddp_spawn").fit(Net())
