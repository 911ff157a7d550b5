"""The methods that a job can use. Each is one entry in `METHODS`."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from leiju.notes import Note

METRICS = ("euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev", "correlation")
"""The distances that suit prepared columns. Means suit the first three."""

MOST_ASKED, MOST_FOUND = 200, 2_000
"""The most segments that can be asked for, and that a method may find by itself."""


class Method(NamedTuple):
    """An estimator by its public name, and what a job must know of it.

    `about` tells the report's reader what it does. `settings` are the job's options that go to the estimator, and
    `fixed` the parameters that it always gets. `takes` is "points" for the prepared matrix, or else says which columns
    it wants as labels. `search_rows` is how many rows it can afford to fit for every k, and `most_rows` the
    limit for a method whose time grows with their square. The segments of a method that is not `compact` may have any
    shape, so their means do not stand for them.
    """

    estimator: str
    about: Note
    settings: tuple[str, ...] = ("k", "init")
    fixed: Mapping[str, Any] = {}
    takes: Literal["points", "categories", "both"] = "points"
    search_rows: int = 20_000
    most_rows: int | None = None
    compact: bool = True


def _linkage(name: str, en: str, zh: str, euclidean: bool = False, most_rows: int | None = 100_000) -> Method:
    about = Note(
        f"A tree was built by {name} linkage: starting from single rows, it keeps joining {en}",
        f"本次使用层次聚类（{name}）：从每行自成一组开始，不断合并{zh}",
    )
    settings = ("k", "height") if euclidean else ("k", "height", "metric")
    compact = name not in ("single", "genie")
    return Method("AgglomerativeClustering", about, settings, {"linkage": name}, "points", 3_000, most_rows, compact)


_SHAPES = Note("It can follow long or curved groups.", "它能找出细长或弯曲的组。")


METHODS = {
    "kmeans": Method(
        "KMeans",
        Note(
            "K-means was used: it puts each row with the nearest of k centres, which suits compact groups.",
            "本次使用 k-means：把每一行归入最近的中心，适合各组比较紧凑的数据。",
        ),
        settings=("k", "init", "metric", "device", "outliers"),
    ),
    "minibatch": Method(
        "MiniBatchKMeans",
        Note(
            "Mini-batch k-means was used: the centres follow small random batches of rows, which is quick but rougher.",
            "本次使用小批量 k-means：中心随着一批批随机抽取的行更新，速度快，但结果略粗。",
        ),
    ),
    "bisecting": Method(
        "BisectingKMeans",
        Note(
            "Bisecting k-means was used: starting from all rows, it keeps splitting the loosest group in two.",
            "本次使用二分 k-means：从整体开始，不断把最松散的一组一分为二。",
        ),
    ),
    "kmedoids": Method(
        "KMedoids",
        Note(
            "K-medoids was used: each centre is a real row, and far-off rows pull on it less than on a mean. "
            "Above 20,000 rows the centres are sought in samples of that size.",
            "本次使用 k-medoids：每个中心都是真实的一行，比平均值更不易受极端行的影响。"
            "超过 20,000 行时，在同等大小的样本中寻找中心。",
        ),
        settings=("k", "init", "metric"),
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
        settings=("k", "init", "device", "m"),
        search_rows=5_000,
    ),
    "ward": _linkage("ward", "the two groups that add least scatter.", "使组内差异增加最少的两组。", True, None),
    "average": _linkage("average", "the two groups whose rows are nearest on average.", "平均距离最近的两组。"),
    "weighted": _linkage(
        "weighted", "the two nearest groups, counting each branch alike.", "距离最近的两组，各分支权重相同。"
    ),
    "complete": _linkage("complete", "the two groups whose farthest rows are nearest.", "最远两行相距最近的两组。"),
    "centroid": _linkage("centroid", "the two groups whose means are nearest.", "均值最近的两组。", True),
    "median": _linkage("median", "the two groups whose midpoints are nearest.", "中点最近的两组。", True),
    "single": _linkage(
        "single", f"the two groups that come closest. {_SHAPES.en}", f"最靠近的两组。{_SHAPES.zh}", False, None
    ),
    "genie": _linkage(
        "genie", f"close groups, the small ones first. {_SHAPES.en}", f"相近的组，小的组优先。{_SHAPES.zh}", False, None
    ),
    "divisive": Method(
        "DivisiveClustering",
        Note(
            "A tree was built from the top: starting from all rows, it keeps splitting the widest group.",
            "本次使用分裂式层次聚类：从整体开始，不断拆分跨度最大的一组。",
        ),
        settings=("k", "height", "metric", "split"),
        search_rows=2_000,
        most_rows=100_000,
    ),
    "gmm": Method(
        "GaussianMixture",
        Note(
            "A Gaussian mixture was used: each segment is a bell-shaped cloud with its own size and slant, and they "
            "may overlap. The labels file gives each row's probability for every segment.",
            "本次使用高斯混合模型：每一组是一团钟形分布的点，大小和方向各不相同，可以互相重叠。"
            "每一行属于各组的概率见标签文件。",
        ),
        settings=("k", "covariance"),
        search_rows=5_000,
    ),
    "dbscan": Method(
        "DBSCAN",
        Note(
            "DBSCAN was used: a segment is a stretch of crowded ground, of any shape, and sparse rows are noise.",
            "本次使用 DBSCAN：连成一片的密集区域就是一组，形状不限；稀疏处的行记为噪声。",
        ),
        settings=("eps", "min_samples", "metric"),
        compact=False,
    ),
    "hdbscan": Method(
        "HDBSCAN",
        Note(
            "HDBSCAN was used: it tries every density and keeps the groups that last longest, so they may differ in "
            "shape and in density. Rows between them are noise.",
            "本次使用 HDBSCAN：逐一尝试各种密度，保留存在得最久的组，因此各组的形状和疏密可以不同。"
            "各组之间的行记为噪声。",
        ),
        settings=("min_cluster_size", "min_samples", "metric"),
        compact=False,
    ),
    "meanshift": Method(
        "MeanShift",
        Note(
            "Mean shift was used: the centres are the peaks of the rows' density, and each row joins the nearest.",
            "本次使用均值漂移：以数据密度的各个峰为中心，每一行归入最近的中心。",
        ),
        settings=("bandwidth",),
        search_rows=2_000,
    ),
    "hmm": Method(
        "GaussianHMM",
        Note(
            "A hidden Markov model was used: the rows are steps in time, and each segment is a state that tends to "
            "last. A row's state depends on its neighbours as well as on its own values.",
            "本次使用隐马尔可夫模型：各行是按时间排列的一步步记录，每一组是一种会持续一段时间的状态。"
            "某一行的状态既取决于它自己的取值，也取决于前后的行。",
        ),
        settings=("k", "order", "group", "covariance"),
        search_rows=5_000,
    ),
}
