"""Rows streamed from mapped arrays, .npy files and Parquet."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from cuts import blobs, sizes_for
from sklearn.base import clone

import leiju

X = blobs()
MODEL = leiju.KMeans(6, init=X[:6], tol=0)
EXPECTED = MODEL.fit(X).labels_


def write_parts(folder, frame, **options):
    """Numbered so that a sort by text would put them out of order."""
    folder.mkdir(exist_ok=True)
    stops = np.cumsum(sizes_for(len(frame)))
    for number, (start, stop) in enumerate(zip([0, *stops], stops, strict=False)):
        frame.iloc[start:stop].to_parquet(folder / f"part.{number + 7}.parquet", row_group_size=400, **options)
    (folder / "_SUCCESS").touch()
    return folder


@pytest.fixture
def frame():
    pytest.importorskip("pyarrow")
    return pytest.importorskip("pandas").DataFrame(X, columns=["a", 'b "2"', "收入", "d"])


@pytest.mark.parametrize("named", ["folder", "pattern", "list", "data set"])
def test_a_parquet_data_set(tmp_path, frame, named):
    folder = write_parts(tmp_path / "year=2020", frame.set_index(frame.index.rename("id") + 5), index=True)
    files = [str(folder / f"part.{number}.parquet") for number in range(7, 14)]
    sources = {"folder": folder, "pattern": f"{folder}/*.parquet", "list": files}
    source = sources.get(named) or pytest.importorskip("pyarrow.dataset").dataset(files)
    model = leiju.KMeans(**MODEL.get_params()).fit(leiju.stream(source, memory="100kB", scratch=tmp_path))
    np.testing.assert_array_equal(model.labels_, EXPECTED)
    assert list(model.feature_names_in_) == list(frame.columns) and list(tmp_path.iterdir()) == [folder]
    np.testing.assert_array_equal(model.predict(folder), EXPECTED)
    with pytest.raises(ValueError, match="in that order"):
        model.predict(leiju.stream(folder, columns=list(frame.columns)[::-1]))


def test_a_name_that_looks_like_a_pattern_is_a_name(tmp_path, frame):
    frame.to_parquet(tmp_path / "a[1]'.parquet")
    frame.iloc[:9].to_parquet(tmp_path / "a1'.parquet")
    assert leiju.stream(tmp_path / "a[1]'.parquet").shape == X.shape


@pytest.mark.parametrize("pattern", ["", "*", "**", "**/*"])
def test_every_file_of_rows_is_found_once_and_no_other(tmp_path, frame, pattern):
    folder = tmp_path / "set [2]"
    kept = ["a.parquet.gzip", "b.parquet/part-0.snappy", "c/0", "d.PQ", "../elsewhere/e.parquet"]
    for number, name in enumerate([*kept, "_metadata", "_temporary/0.parquet", ".copy.parquet"]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.iloc[number : number + 1].to_parquet(folder / name)
    for name in "README", "notes.md", "_SUCCESS":
        (folder / name).write_text("words")
    (folder / "e").symlink_to(tmp_path / "elsewhere")
    (folder / "latest").symlink_to(folder / "c")
    np.testing.assert_array_equal(leiju.stream(folder / pattern).rows[0:5], X[:5])
    assert leiju.stream(folder / pattern).shape == (5, 4)


def test_a_pattern_may_match_folders_and_start_in_one_with_brackets(tmp_path, frame, monkeypatch):
    (folder := tmp_path / "set [2]").mkdir()
    write_parts(folder / "a.parquet", frame)
    frame.to_parquet(folder / "b.parquet")
    monkeypatch.chdir(folder)
    assert leiju.stream("*.parquet").shape == (2 * len(X), 4)


def test_no_file_is_rounded_to_the_types_of_the_first(tmp_path, frame):
    frame = frame.rename(columns={"a": "file_row_number"})
    frame.iloc[:9].astype("f4").to_parquet(tmp_path / "0.parquet")
    frame.iloc[9:, ::-1].to_parquet(tmp_path / "1.parquet")
    np.testing.assert_array_equal(leiju.stream(tmp_path).rows[9 : len(X)], X[9:])


def test_a_scratch_folder_that_is_missing_is_refused_at_once(tmp_path):
    with pytest.raises(NotADirectoryError, match="scratch"):
        leiju.stream(X, scratch=tmp_path / "none")


def test_parquet_that_cannot_be_clustered_gets_a_message(tmp_path, frame):
    frame.loc[2000, "d"] = None
    folder = write_parts(tmp_path / "set", frame.assign(name="x"))
    with pytest.raises(ValueError, match="'name' holds VARCHAR"):
        leiju.KMeans().fit(folder)
    with pytest.raises(ValueError, match="no column 'e'"):
        leiju.stream(folder, columns=["e"])
    with pytest.raises(ValueError, match="NaN, first at row 2000, column 1"):
        leiju.KMeans().fit(leiju.stream(folder, columns=["a", "d"], memory="100kB"))
    frame[["d"]].to_parquet(folder / "part.99.parquet")
    with pytest.raises(ValueError, match=r"part\.99\.parquet"):
        leiju.KMeans().fit(leiju.stream(folder, columns=["a"]))
    (folder / "part.99.parquet").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match=r"part\.99\.parquet"):
        leiju.stream(folder)
    with pytest.raises(FileNotFoundError):
        leiju.stream(tmp_path / "*.parquet")


@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, lambda X: X.astype(">f8")])
def test_an_npy_file_in_any_layout(tmp_path, layout):
    np.save(tmp_path / "X.npy", layout(X))
    labels = MODEL.fit(leiju.stream(tmp_path / "X.npy", memory=2**16)).labels_
    assert isinstance(labels, np.memmap)
    np.testing.assert_array_equal(labels, EXPECTED)


@pytest.mark.parametrize("mode", ["c", "r+"])
def test_changes_to_a_mapped_array_are_seen_and_kept(tmp_path, mode):
    np.save(tmp_path / "X.npy", 0 * X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode=mode)
    mapped[:] = X
    np.testing.assert_array_equal(MODEL.fit(leiju.stream(mapped, memory=2**16)).labels_, EXPECTED)
    np.testing.assert_array_equal(mapped, X)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_large_mapped_array_is_streamed_unasked_and_its_pages_are_given_back(tmp_path, monkeypatch):
    monkeypatch.setattr("leiju.partitions.kinds.DEFAULT_MEMORY", 1000)
    monkeypatch.setitem(leiju.stream.__kwdefaults__, "memory", 2**16)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    np.testing.assert_array_equal(MODEL.fit(mapped).labels_, EXPECTED)
    mapping = Path("/proc/self/smaps").read_text().partition(str(tmp_path / "X.npy"))[2]
    assert re.findall(r"Rss: +(\d+)", mapping)[0] == "0"
    assert len(leiju.DBSCAN().fit(mapped).labels_) == len(X)  # To the others it is an array like any.


def first_rows(X, k, random_state):
    return X[:k]


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (leiju.KMeans(3, outliers=True, random_state=0), {}),
        (leiju.KMeans(3, random_state=0), {"seed_labels": np.r_[0, 1, 2, [-1] * 297]}),
        (leiju.KMeans(3, init=first_rows), {}),
        (leiju.FuzzyCMeans(3, init=first_rows), {}),
        (leiju.KModes(3, cat_dissim=lambda a, b, **_: (a != b).sum(axis=1), random_state=0), {}),
    ],
)
def test_options_that_cannot_stream_take_a_large_mapped_array_as_an_ordinary_one(tmp_path, monkeypatch, model, given):
    monkeypatch.setattr("leiju.partitions.kinds.DEFAULT_MEMORY", 1000)
    np.save(tmp_path / "X.npy", rows := np.rint(X[:300]))
    mapped, expected = np.load(tmp_path / "X.npy", mmap_mode="r"), clone(model).fit(rows, **given)
    np.testing.assert_array_equal(clone(model).fit(mapped, **given).labels_, expected.labels_)
    np.testing.assert_array_equal(model.fit(X=mapped, **given).predict(mapped), expected.predict(rows))
    if hasattr(model, "score"):
        assert model.score(mapped) == pytest.approx(expected.score(rows))


def test_the_thread_count_changes_no_bit(monkeypatch):
    fits = []
    for threads in "1", "2":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        fits.append(leiju.KMeans(8, random_state=0).fit(leiju.stream(X, memory="200kB")).cluster_centers_.tobytes())
    assert fits[0] == fits[1]


@pytest.mark.parametrize("memory", ["plenty", 0, "1 kB", None, float("nan")])
def test_an_impossible_budget_is_refused(memory):
    with pytest.raises(ValueError, match="memory must be a size"):
        leiju.stream(X, memory=memory)
