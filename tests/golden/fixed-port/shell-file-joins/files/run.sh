python train.py &
python tools/scorer.py --port 29640
