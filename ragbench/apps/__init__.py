"""The user's own retriever, generator or system, in Python or behind HTTP."""
