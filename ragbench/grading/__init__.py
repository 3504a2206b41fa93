"""Checks, offline graders, judges and assertions."""
