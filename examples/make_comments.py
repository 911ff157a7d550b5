"""Write comments.csv and comments_zh.csv: invented comments on a food delivery service, of five kinds."""

import csv
from pathlib import Path

import numpy as np

# For each kind: how many, the usual stars, and the clauses that its comments are made of.
ENGLISH = {
    "late": (
        130,
        2,
        "the delivery was late|waited two hours for the driver|the driver got lost and was late|late delivery again|"
        "the app kept moving the delivery time|waited so long that I rang the driver|an hour late",
    ),
    "praise": (
        110,
        5,
        "the noodles were delicious|fresh and delicious|generous portions|lovely flavour and fresh herbs|"
        "delicious dumplings with a lovely broth|generous and fresh|lovely noodles",
    ),
    "taste": (
        90,
        2,
        "the chicken was not fresh|too salty and greasy|the rice was dry|greasy chicken|"
        "the sauce was salty|dry chicken and a salty sauce|not delicious at all and greasy",
    ),
    "packaging": (
        70,
        3,
        "the lid was loose|soup spilled in the bag|the box was crushed|the bag was leaking|"
        "a loose lid and a crushed box|spilled all over the box|the lid was leaking soup",
    ),
    "billing": (
        50,
        1,
        "my card was charged twice|still no refund|the voucher was rejected|charged the full price despite a voucher|"
        "I want a refund to my card|support promised a refund|the receipt shows I was charged twice",
    ),
}
CHINESE = {
    "late": (
        130,
        2,
        "送餐太慢了|等了两个小时才送到|骑手迟到很久|送餐非常慢|"
        "催单以后又等了一个小时|骑手说快到了还是迟到|催单也没用送餐很慢",
    ),
    "praise": (
        110,
        5,
        "面条很好吃|味道很棒|分量很足|饺子好吃味道正宗|食材新鲜分量足|面条筋道味道正宗|食材很新鲜",
    ),
    "taste": (
        90,
        2,
        "鸡肉不新鲜|又咸又油腻|米饭不好吃|鸡肉太咸了|米饭太硬而且油腻|鸡肉不太好吃|米饭夹生鸡肉油腻",
    ),
    "packaging": (
        70,
        3,
        "盖子没盖紧|汤洒了一袋子|餐盒压坏了|包装太差|袋子里全是汤|餐盒盖子裂开|包装漏汤袋子湿透",
    ),
    "billing": (
        50,
        1,
        "重复扣款|退款还没到账|优惠券不能用|客服不给退款|用了优惠券还按原价扣款|找客服申请退款|账单扣款金额不对",
    ),
}


def write(name: str, header: list[str], cities: list[str], kinds: dict[str, tuple[int, int, str]], comma: str) -> None:
    generator, rows = np.random.default_rng(0), []
    for kind, (count, usual, clauses) in kinds.items():
        for _ in range(count):
            comment = comma.join(generator.choice(clauses.split("|"), generator.integers(1, 4), replace=False))
            city = generator.choice(cities, p=[0.7, 0.15, 0.15] if kind == "late" else [0.2, 0.4, 0.4])
            day = np.datetime64("2026-01-01") + generator.integers(150 if kind == "billing" else 0, 181)
            stars = np.clip(usual + generator.integers(-1, 2), 1, 5)
            rows.append([day, city, stars, comment[0].upper() + comment[1:] if generator.random() > 0.01 else ""])
    with Path(__file__).with_name(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *(rows[i] for i in generator.permutation(len(rows)))])


if __name__ == "__main__":
    write("comments.csv", ["date", "branch", "stars", "comment"], ["North", "Harbour", "Old Town"], ENGLISH, ", ")
    write("comments_zh.csv", ["日期", "门店", "评分", "评论"], ["城北店", "码头店", "老街店"], CHINESE, "，")
