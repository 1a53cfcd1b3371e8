NAME = "base"
LAYERS = 12

