"""From documents and logs to labelled cases, and watching production."""
