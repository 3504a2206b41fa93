"""Conclusions drawn from saved runs: compare, gate, calibrate, pairwise."""
