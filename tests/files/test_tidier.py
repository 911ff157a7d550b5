"""Seeded property tests: however a table is dressed up, it reads as the bare one; and no grid breaks the reader."""

import csv
import random

import numpy as np
import pytest
from tables import as_csv, columns_of, saved

from leiju.notes import InputError

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]
NUMBERS = {
    "point": [str, "{:,.2f}".format, "${:.2f}".format, " {} ".format],
    "comma": [lambda x: f"{x:.2f}".replace(".", ","), lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,"))],
}
DATES = ["2026-{m:02}-{d}", "{d}/{m:02}/2026", "{m}/{d}/2026", "2026年{m}月{d}日", "{d} {name} 2026"]


def bare(generator):
    rows = generator.choice([6, 15, 60])
    makers = {
        "amount": lambda: generator.randrange(1, 10**6) / 100,
        "score": lambda: generator.randrange(1, 10**4) / 100,
        "day": lambda: (generator.randrange(1, 7), generator.randrange(13, 29)),
        "tier": lambda: generator.choice(["gold", "plain, old", "new"]),
    }
    names = ["amount", *generator.sample(list(makers)[1:], generator.randint(1, 3))]
    generator.shuffle(names)
    return {name: [makers[name]() for _ in range(rows)] for name in names}


def dressed(table, generator):
    """Return the file's bytes. Some of the table's amounts become None."""
    mark, date = generator.choice(list(NUMBERS)), generator.choice(DATES)
    table["amount"][generator.randrange(1, len(table["amount"]))] = None
    gap, number = generator.choice(["", "n/a", "#N/A", "-"]), generator.choice(NUMBERS[mark])
    spell = {
        "day": lambda day: date.format(m=day[0], d=day[1], name=MONTHS[day[0] - 1]),
        "tier": lambda word: generator.choice([word, word, word.upper(), f" {word}"]),
    }
    rows = [
        [gap if cell is None else spell.get(name, number)(cell) for name, cell in zip(table, row, strict=True)]
        for row in zip(*table.values(), strict=True)
    ]
    chance, header = lambda: generator.random() < 0.35, list(table)
    for extra in ([], [""] * len(header), header):
        if chance():
            rows.insert(generator.randrange(1, len(rows)), extra)
    if chance() and "tier" in table:
        sums = {name: number(round(sum(filter(None, table[name])), 2)) for name in {"amount", "score"} & set(table)}
        rows.append([({"tier": "Total"} | sums).get(name, "") for name in header])
    rows = [*([["Sales of the year"], []] * chance()), header, *rows, *([[], ["Source: our own books"]] * chance())]
    if chance():
        rows = [row + [""] * (len(header) + 2 - len(row)) for row in rows]
    quoting, end = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), generator.choice(["\n", "\r\n", "\r"])
    text = as_csv(rows, delimiter=generator.choice(",;\t|"), quoting=quoting, lineterminator=end)
    return text.encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("seed", range(4))
def test_a_table_reads_the_same_however_it_is_dressed(seed, tmp_path):
    generator = random.Random(seed)
    for _ in range(100):
        table = bare(generator)
        found = columns_of(saved(tmp_path, data := dressed(table, generator)))
        assert list(found) == list(table), data
        for name, cells in table.items():
            column = found[name]
            if name == "tier":
                assert [column.show(value).lower() for value in column.values] == cells, data
            elif name == "day":
                assert list(map(column.show, column.values)) == [f"2026-{m:02}-{d}" for m, d in cells], data
            else:
                np.testing.assert_allclose(column.values, np.array(cells, float), err_msg=str(data))


@pytest.mark.parametrize("seed", range(4))
def test_any_grid_is_read_or_refused_with_a_message(seed, tmp_path):
    generator = random.Random(seed)
    words = [
        "",
        "",
        " ",
        "1",
        "2,5",
        "1.234",
        "-",
        "Total",
        "合计",
        "kg",
        "(%)",
        "a",
        "a",
        '"',
        "\0",
        "1e999",
        "²",
        "٣",
    ]
    words += [
        "2026-01-02",
        "1/2/03",
        "12:30",
        "99:99",
        "2019",
        "2020",
        "Note: x",
        "=1",
        "5万",
        "$3",
        "\n",
        "```",
        "007",
    ]
    read = 0
    for _ in range(300):
        pool, width = generator.sample(words, generator.randint(1, 8)), generator.randint(1, 5)
        rows = [
            generator.choices(pool, k=width + generator.choice([0, 0, 0, -1, 1]))
            for _ in range(generator.randint(1, 9))
        ]
        try:
            found = columns_of(saved(tmp_path, as_csv(rows, delimiter=generator.choice(",;\t"))))
        except InputError:
            continue
        read += 1
        assert len({len(column.values) for column in found.values()}) == 1
        assert not any(np.isinf(column.values).any() for column in found.values())
    assert read > 150
