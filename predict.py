#!/usr/bin/env python3
"""The same as `irostereo predict`."""

from irostereo.cli.predict import predict

if __name__ == "__main__":
    predict()
