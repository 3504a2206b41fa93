"""Running embedders and cross-encoders on this machine."""
