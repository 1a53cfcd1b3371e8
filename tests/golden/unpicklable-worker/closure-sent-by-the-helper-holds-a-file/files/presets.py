import runtime

PRESETS = {"tiny": {"NAME": "tiny", "LAYERS": 6}, "large": {"NAME": "large", "LAYERS": 24}}

def choose(preset):
    for key, value in PRESETS[preset].items():
        setattr(runtime, key, value)

