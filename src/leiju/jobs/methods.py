"""The methods that a job can use. Each is one entry in `METHODS`."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from leiju.notes import Note


class Method(NamedTuple):
    """An estimator by its public name, and what a job must know of it.

    `about` tells the report's reader what it does. `settings` are the job's options that go to the estimator, and
    `fixed` the parameters that it always gets. `takes` is "points" for the prepared matrix, or else says which columns
    it wants as labels. `search_rows` is how many rows it can afford to fit for every k.
    """

    estimator: str
    about: Note
    settings: tuple[str, ...] = ("init",)
    fixed: Mapping[str, Any] = {}
    takes: Literal["points", "categories", "both"] = "points"
    search_rows: int = 20_000


METHODS = {
    "kmeans": Method(
        "KMeans",
        Note(
            "K-means was used: it puts each row with the nearest of k centres, which suits compact groups.",
            "本次使用 k-means：把每一行归入最近的中心，适合各组比较紧凑的数据。",
        ),
        settings=("init", "metric", "device", "outliers"),
    ),
    "kmedoids": Method(
        "KMedoids",
        Note(
            "K-medoids was used: each centre is a real row, and far-off rows pull on it less than on a mean. "
            "Above 20,000 rows the centres are sought in samples of that size.",
            "本次使用 k-medoids：每个中心都是真实的一行，比平均值更不易受极端行的影响。"
            "超过 20,000 行时，在同等大小的样本中寻找中心。",
        ),
        settings=("init", "metric"),
        fixed={"sample_size": 20_000},
        search_rows=3_000,
    ),
    "kmodes": Method(
        "KModes",
        Note(
            "K-modes was used: every column is a category, and each row joins the centre with which it agrees most.",
            "本次使用 k-modes：每一列都视为类别，每一行归入与它取值相同最多的中心。",
        ),
        takes="categories",
    ),
    "kprototypes": Method(
        "KPrototypes",
        Note(
            "K-prototypes was used: it compares numbers by distance and categories by agreement, "
            "giving every category the same, average weight.",
            "本次使用 k-prototypes：数值列比较距离，类别列比较是否相同，各类别列统一取平均权重。",
        ),
        fixed={"n_init": 3},
        takes="both",
        search_rows=5_000,
    ),
    "fuzzy": Method(
        "FuzzyCMeans",
        Note(
            "Fuzzy c-means was used: each row belongs in part to every segment, and is counted in its strongest. "
            "The labels file gives the parts.",
            "本次使用模糊 c-means：每一行按不同程度属于各组，并计入程度最高的一组。各组的隶属度见标签文件。",
        ),
        settings=("init", "device"),
        search_rows=5_000,
    ),
}
