"""The user's own assertions on answers, with promptfoo's names and rules."""
