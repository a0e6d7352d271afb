"""Timings beside our peers, all in one run. `make bench` prints the tables of docs/speed.md."""
