"""A real Slurm and an S3-compatible server. `make test-services` runs these."""

import pytest

import servers
from projects import Project, table

pytestmark = pytest.mark.services

# Without accounting there is no `sacct` to ask.
POLLING = "slurm-status-command: squeue\nseconds-between-status-checks: 1\nslurm-no-account: true\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with servers.slurm(tmp_path_factory.mktemp("slurm")) as env:
        yield env


def use_cluster(project, shards):
    profile = project / "profiles/slurm/config.yaml"
    text = profile.read_text().replace("max-threads: 8", "max-threads: 1").replace("shards: 8", f"shards: {shards}")
    profile.write_text(text + POLLING)


def test_titanic_from_slurm_equals_the_local_run(cluster, tmp_path):
    Project(tmp_path).run("stagewise", "init", "local", "--example", "titanic")
    local = Project(tmp_path / "local")
    remote = local.copy(tmp_path / "remote")
    local.snakemake()
    use_cluster(remote, shards=3)
    remote.run("dvc", "repro", env=cluster | {"SNAKEMAKE_PROFILE": "profiles/slurm"})

    assert remote.hashes() == local.hashes()
    shards = [log.stem for log in (remote / "logs").glob("shard_adaboost-*")]
    assert sorted(shards) == [f"shard_adaboost-{number}-of-3" for number in (1, 2, 3)]
    assert (remote / "logs/search_adaboost.log").read_text().startswith("0 scores computed")
    jobs = remote.run("squeue", "--states=all", "--noheader", "--format=%T %k", env=cluster)
    assert jobs.count("COMPLETED rule_shard_adaboost") == 3 and "rule_search_gbdt" in jobs
    assert "rule_ingest" not in jobs and "rule_evaluate" not in jobs
    assert "Nothing to be done" in remote.snakemake()


@pytest.mark.parametrize("login_cores", [1, 128])
def test_a_job_is_sized_by_the_profile_and_not_by_the_login_node(cluster, unrun, login_cores):
    use_cluster(unrun, shards=2)
    before = unrun.run("squeue", "--states=all", "--noheader", "--format=%i", env=cluster).split()
    options = ["--profile", "profiles/slurm", "--cores", login_cores, "--max-threads", 2]
    unrun.run("snakemake", "search_tree", *options, env=cluster)
    jobs = unrun.run("squeue", "--states=all", "--noheader", "--format=%i %C %m", env=cluster).splitlines()
    assert [job.split()[1:] for job in jobs if job.split()[0] not in before] == [["2", "1500M"]]


def test_a_failure_on_the_cluster_is_shown_on_the_terminal(cluster, unrun):
    use_cluster(unrun, shards=2)
    unrun.edit(lambda params: params["models"]["adaboost"].update(grid={"n_estimators": [-1]}))
    said = unrun.run("snakemake", "--profile", "profiles/slurm", env=cluster, ok=False)
    assert said.splitlines()[-1].startswith("Error in search_adaboost: Every candidate failed")
    assert (unrun / "results/models/blend/submission.csv").exists()


def test_a_clone_pulls_from_s3_and_reruns_nothing(tmp_path):
    import boto3

    table().to_csv(tmp_path / "train.csv", index=False)
    table(seed=1).drop(columns="y").to_csv(tmp_path / "test.csv", index=False)
    files = ["--train", "train.csv", "--test", "test.csv"]
    Project(tmp_path).run("stagewise", "init", "first", *files, "--target", "y", "--effort", "quick")
    first, clone = Project(tmp_path / "first"), Project(tmp_path / "clone")
    keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    env = keys | {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}

    with servers.s3(tmp_path) as address, pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        boto3.client("s3", endpoint_url=address).create_bucket(Bucket="store")
        first.run("dvc", "remote", "add", "--default", "store", "s3://store/project")
        first.run("dvc", "remote", "modify", "store", "endpointurl", address)
        first.run("dvc", "repro")
        first.commit("Results")
        first.run("dvc", "push")
        first.run("git", "clone", "-q", ".", clone.root)
        assert "Run `dvc pull`" in clone.snakemake(ok=False)
        clone.run("dvc", "pull")

    assert "Nothing to be done" in clone.snakemake()
    assert "up to date" in clone.run("dvc", "status")
    assert "Up to date" in clone.run("stagewise", "trace", "results/submission.csv")
    clone.run("stagewise", "predict", "data/raw/test.csv", "-o", "out.csv")
    assert (clone / "out.csv").read_bytes() == (first / "results/submission.csv").read_bytes()
