from leiju.kernels import compiler


def test_the_cache_stamp_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "_PACKAGE", tmp_path)
    (tmp_path / "top.py").write_text("from leiju.middle import f\n")
    (tmp_path / "middle.py").write_text("from leiju.bottom import g\nfrom leiju.top import h\n")

    def stamp(bottom, other):
        (tmp_path / "bottom.py").write_text(bottom)
        (tmp_path / "other.py").write_text(other)
        compiler._read.cache_clear()
        return compiler.source_stamp.__wrapped__(tmp_path / "top.py")

    assert stamp("g = 1", "") == stamp("g = 1", "x = 1") != stamp("g = 2", "")
