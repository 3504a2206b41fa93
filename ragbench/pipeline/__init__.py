"""Produce outputs, grade them, summarise, and save the run."""
