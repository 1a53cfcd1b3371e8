import torch
import torch_xla

device = torch_xla.device()
model = torch.nn.Linear(2, 2).to(device)


def train(index):
    print(model)


if __name__ == "__main__":
    torch_xla.launch(train)
