"""Sentences, words and numbers in many scripts."""
