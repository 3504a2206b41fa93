"""Whether the window supports each sentence of an answer."""
