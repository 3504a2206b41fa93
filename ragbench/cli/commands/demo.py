import ragbench
from ragbench.cli.shared import AsJson, Out, finish


def demo(out: Out = None, as_json: AsJson = False) -> None:
    """Run the bundled example, with no key and no download."""
    finish(lambda: ragbench.demo(out=out), as_json)
