#!/usr/bin/env python3
"""The same as `irostereo train`."""

from irostereo.cli.train import train

if __name__ == "__main__":
    train()
