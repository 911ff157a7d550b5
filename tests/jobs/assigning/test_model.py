import copy
import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import leiju
from leiju.files import archive
from leiju.jobs.assigning.rules import KINDS
from leiju.notes import InputError

FILES = sorted((Path(__file__).parent / "models").glob("*.leiju"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


def expected(path):
    return json.loads(path.with_suffix(".json").read_text())


def opened(path):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    return json.loads(members.pop("model.json")), members


def written(folder, document, members):
    with zipfile.ZipFile(path := folder / "changed.leiju", "w") as file:
        for name, data in {"model.json": json.dumps(document), **members}.items():
            file.writestr(name, data)
    return path


def npy(array, **options):
    np.save(data := io.BytesIO(), array, **options)
    return data.getvalue()


def refused_or_sound(path, rows):
    """Whatever opens must then label rows, or say what is wrong with them."""
    try:
        model = leiju.load(path)
        result = model.assign(rows)
    except InputError:
        return True
    assert -1 <= result.labels.min() <= result.labels.max() < len(model.names)
    assert result.summary["headline"]
    return False


def test_there_is_a_version_1_file_of_every_kind_of_rule():
    assert {(opened(path)[0]["version"], opened(path)[0]["rule"]["kind"]) for path in FILES} == {(1, k) for k in KINDS}


@each_file
def test_a_version_1_file_labels_rows_as_it_did_when_it_was_written(path):
    then = expected(path)
    result = leiju.load(path).assign(then.pop("rows"))
    assert result.names == then.pop("names")
    for name, values in then.items():
        np.testing.assert_allclose(getattr(result, name), values, atol=1e-5)


@each_file
def test_a_file_opens_whole(path, tmp_path):
    leiju.load(path).write(tmp_path / "again")
    (first, arrays), (second, again) = opened(path), opened(tmp_path / "again")
    assert first | {"written_by": ""} == second | {"written_by": ""}
    for name, data in arrays.items():
        np.testing.assert_array_equal(np.load(io.BytesIO(data)), np.load(io.BytesIO(again[name])))


def places(value):
    """Yield every container in a document, with each of its keys; of a long list, the first two."""
    for key in value if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ODD = [
    None,
    -1,
    0,
    1,
    0.5,
    10**400,
    1e300,
    1e14,
    1e-300,
    float("nan"),
    True,
    "",
    "os.system",
    "number",
    "text",
    [],
    {},
    [[]],
]


@each_file
def test_any_change_to_the_document_is_refused_or_harmless(path, tmp_path):
    generator, (whole, members), rows = random.Random(path.stem), opened(path), expected(path)["rows"]
    for _ in range(150):
        document = copy.deepcopy(whole)
        holder, key = generator.choice(list(places(document)))
        other, its_key = generator.choice(list(places(whole)))
        if (roll := generator.random()) < 0.15:
            del holder[key]
        else:
            holder[key] = other[its_key] if roll < 0.3 else generator.choice(ODD)
        refused_or_sound(written(tmp_path, document, members), rows)


@each_file
def test_any_change_to_an_array_is_refused_or_harmless(path, tmp_path):
    (document, members), rows = opened(path), expected(path)["rows"]
    for name, data in members.items():
        array = np.load(io.BytesIO(data))
        misshapen = [array[..., 1:], array[:0], array[None], array.astype(complex), array + np.nan, array - np.inf]
        for bad in [*map(npy, misshapen[1:]), npy(array.astype(object)), data[:-3], data[:20], b""]:
            assert refused_or_sound(written(tmp_path, document, members | {name: bad}), rows), name
        for odd in (misshapen[0], array[1:], -array, array * 0, array + 1, array[::-1], array * 10**9, array * 1e-30):
            refused_or_sound(written(tmp_path, document, members | {name: npy(odd)}), rows)


def test_a_file_that_is_cut_short_or_has_a_wrong_byte_is_refused_or_unchanged(tmp_path):
    generator, data, path = random.Random(0), FILES[0].read_bytes(), tmp_path / "changed.leiju"
    rows, confidence = (expected(FILES[0])[key] for key in ("rows", "confidence"))
    for _ in range(400):
        at = generator.randrange(len(data) - generator.choice([0, len(data) - 100]))
        path.write_bytes(data[:at])
        with pytest.raises(InputError, match=r"damaged|not a model"):
            leiju.load(path)
        at = generator.choice([at, len(data) - 1 - at // 8])
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << generator.randrange(8)]) + data[at + 1 :])
        try:
            model = leiju.load(path)
        except InputError:
            continue
        np.testing.assert_allclose(model.assign(rows).confidence, confidence, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format version 2.*Upgrade leiju"),
        ({"format": "other"}, "not a model"),
        ({"kind": "collections.Counter"}, "kind is missing"),
        ({"reading": {**opened(FILES[0])[0]["reading"], "encoding": "zlib"}}, "reading.encoding"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_with_its_cause(change, cause, tmp_path):
    document, members = opened(FILES[0])
    with pytest.raises(InputError, match=cause):
        leiju.load(written(tmp_path, document | change, members))


def test_an_array_cannot_claim_more_than_it_holds(tmp_path):
    document, members = opened(FILES[0])
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<i4", "fortran_order": False, "shape": (2**30,)}
    )
    with pytest.raises(InputError, match=r"rule\.clusters"):
        leiju.load(written(tmp_path, document, members | {"rule.clusters.npy": header.getvalue()}))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_JSON_BYTES", "MAX_MEMBERS"])
def test_a_file_past_a_limit_is_neither_read_nor_written(limit, monkeypatch, tmp_path):
    model = leiju.load(FILES[0])
    monkeypatch.setattr(archive, limit, {"MAX_BYTES": FILES[0].stat().st_size + 1}.get(limit, 3))
    for attempt in (lambda: leiju.load(FILES[0]), lambda: model.write(tmp_path / "model")):
        with pytest.raises(InputError, match="too large"):
            attempt()


def test_a_document_nested_without_end_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "deep", "w") as file:
        file.writestr("model.json", "[" * 200_000)
    with pytest.raises(InputError, match="damaged"):
        leiju.load(tmp_path / "deep")
