from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from stagewise.core.atomic import replacing


def test_two_jobs_of_one_process_can_write_the_same_file_at_once(tmp_path):
    both = Barrier(2, timeout=60)

    def write(text):
        with replacing(tmp_path / "file") as partial:
            partial.write_text(text)
            both.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, ["one", "two"]))
    assert [path.read_text() for path in tmp_path.iterdir()] in (["one"], ["two"])
