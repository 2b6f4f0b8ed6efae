import signal

import pytest

# A job in the background of a shell ignores SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STRATA_RUNS", str(tmp_path / "default-runs"))
    monkeypatch.setenv("STRATA_CACHE", str(tmp_path / "tables"))
