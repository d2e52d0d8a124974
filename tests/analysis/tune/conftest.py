import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASBRU_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "report-cache"))
    monkeypatch.setattr("asbru.driver.batch.available_cores", lambda: 1)
