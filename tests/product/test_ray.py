"""A real two-node Ray cluster on loopback gives the local results, also when a node dies midway."""

import os
import secrets
import tempfile

import pytest
from support import ROOT, read_jsonl

import ragbench
from ragbench.parallel import ordered_map, ray_cluster

# Ray reads these as it is imported. Without the second, it listens on the machine's outer address.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
ray = pytest.importorskip("ray")

EXAMPLE = ROOT / "fixtures"


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(prefix="ray") as folder:
        patch.setenv("RAY_TMPDIR", folder)
        # Even with usage reporting off, the dashboard's process asks the cloud's metadata service who it is.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *arguments, **options: None)
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
        cluster = Cluster(True, head_node_args={**node, "include_dashboard": False})
        cluster.add_worker = lambda: cluster.add_node(**node)
        cluster.add_worker()
        yield cluster
        cluster.shutdown()


def without_timing(run):
    return [{key: value for key, value in case.items() if key != "latency_ms"} for case in run.rows()]


def test_both_nodes_work(cluster):
    def node_of(_):
        import time

        time.sleep(0.2)
        return ray.get_runtime_context().get_node_id(), os.getpid()

    with ray_cluster(cluster.address) as pool:
        seen = set(ordered_map(node_of, range(40), pool))
    assert len({node for node, _ in seen}) == 2
    assert os.getpid() not in {pid for _, pid in seen}


def test_check_and_sweep_equal_the_local_ones(cluster):
    answers = EXAMPLE / "answers.jsonl"
    assert ragbench.check(answers, ray=cluster.address) == ragbench.check(answers)

    def ranking(**options):
        sweep = {"sweep": {"retrieval.chunker.size": [300, 600], "retrieval.k": [2, 5]}, "generation": None}
        results = ragbench.sweep(EXAMPLE / "config.yaml", set=sweep, **options)["results"]
        return [(result["settings"], result["metrics"]) for result in results]

    assert ranking(ray=cluster.address) == ranking()


def test_embedding_and_reranking_equal_the_local_ones(cluster, monkeypatch):
    pytest.importorskip("sentence_transformers")
    models = {
        "retrieval.retriever": {"type": "dense", "model": "sentence-transformers/all-MiniLM-L6-v2"},
        "retrieval.reranker": {"model": "cross-encoder/ms-marco-MiniLM-L6-v2", "depth": 10},
        "generation": None,
    }
    spread = ragbench.run(EXAMPLE / "config.yaml", set=models, subset=8, ray=cluster.address)
    monkeypatch.setenv("RAGBENCH_CACHE", "another-cache")
    local = ragbench.run(EXAMPLE / "config.yaml", set=models, subset=8)
    assert without_timing(spread) == without_timing(local)


def test_grading_survives_the_death_of_a_node(cluster, monkeypatch):
    from ragbench.formats.run_folder import RunWriter

    answers = read_jsonl(EXAMPLE / "answers.jsonl")
    rows = [{**answers[number % len(answers)], "id": str(number)} for number in range(2400)]
    local = ragbench.score(rows)
    add = RunWriter.add

    def add_and_kill(writer, case):
        if case["id"] == "500":
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        add(writer, case)

    monkeypatch.setattr(RunWriter, "add", add_and_kill)
    spread = ragbench.score(rows, ray=cluster.address)
    assert not cluster.worker_nodes
    cluster.add_worker()
    assert list(spread.rows()) == list(local.rows())
