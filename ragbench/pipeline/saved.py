from ragbench.formats.run_folder import SavedRun, is_run, open_run

__all__ = ["SavedRun", "is_run", "open_run"]
