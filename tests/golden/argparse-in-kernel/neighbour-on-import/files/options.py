import argparse


def get_args():
    return args


args = argparse.ArgumentParser().parse_args()
