from train import scaled

print(scaled(3))
