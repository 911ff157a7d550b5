"""What part a word plays: does it carry meaning, deny it, grade it, or only fill the sentence?"""

import functools
import re
from enum import IntEnum

import rjieba
import stopwordsiso
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from leiju.features.text.cleaning import HAN


class Part(IntEnum):
    """The parts from `VAGUE` on can stand in a phrase, and those from `ACTION` on can be one by themselves."""

    BREAK = 0
    FILLER = 1
    NUMBER = 2
    DEGREE = 3
    NEGATION = 4
    VAGUE = 5
    ACTION = 6
    QUALITY = 7
    THING = 8


IS_HAN = re.compile(f"[{HAN}]").match


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEGATIONS = _words(
    "不 没 没有 未 无 别 不是 不太 不够 不怎么 不大 不算 不会 不能 不要 不用 不再 并不 从不 绝不 毫无 无法 从未 木有 "
    "也没 都没 还没 并没有 从来不 再也不 根本无法 not no never cannot without hardly dont didnt doesnt isnt wasnt cant"
)
_DEGREES = _words(
    "了 很 太 挺 超 真 最 更 蛮 还 也 都 又 再 就 才 非常 特别 比较 超级 相当 十分 有点 有些 有点儿 实在 真的 "
    "真是 真心 确实 那么 这么 极其 略 稍 稍微 还是 还算 根本 巨 贼 very too so really quite extremely "
    "pretty rather even that is was are were be been always still"
)
# Stop lists hold these, yet in a review they are the verdict.
_JUDGEMENTS = _words("好 大 小 多 少 快 慢 棒 赞 足 一般 还行 一般般 还好 还可以 好吃 好喝 好用 好看 新鲜 给力")
_PRAISE = _words(
    "好 不错 棒 赞 快 足 大 多 高 好吃 好喝 好用 好看 新鲜 给力 干净 合适 舒服 满意 便宜 实惠 方便 热情 及时"
)
_BLAME = _words("差 慢 少 小 低 贵 脏 一般 一般般 难吃 难喝 难用 难看 不好 不行 不足 恶劣 糟糕 麻烦")
_MEASURES = _words("分钟 份量 分量 半小时")
_NUMERAL = re.compile("[一二两三四五六七八九十几]*个[多半]?|[一二两三四五六七八九十半]+").fullmatch
_ZH_VAGUE = _words(
    "可以 东西 感觉 觉得 知道 时候 情况 地方 样子 问题 事情 希望 应该 可能 需要 发现 看到 看看 出现 进行 "
    "表示 认为 成为 里面 全是 不知 有没有 是不是 起来 不了 不到 没什么 "
    "一下 一点 一次 今天 昨天 现在 等 组图 图文 图 快讯"
)
_EN_CONTENT = _words("bill fire interest system cry empty thick thin mill front back full call top side bottom")
_EN_FILLERS = (ENGLISH_STOP_WORDS - _EN_CONTENT) | _words(
    "said says say mr mrs ms just did does doing got getting im ive told according like "
    "monday tuesday wednesday thursday friday saturday sunday today yesterday reuters ap afp"
)
_EN_VAGUE = _words(
    "new old year years people time times week weeks day days thing things way make makes use used back lot"
)


@functools.cache
def _zh_fillers() -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords("zh"))


def part_of(word: str) -> Part:
    """Classify a word in small letters and simplified characters."""
    if word in _NEGATIONS or word.endswith("n't"):
        return Part.NEGATION
    if word in _DEGREES:
        return Part.DEGREE
    if IS_HAN(word):
        return _chinese_part(word)
    if not word[0].isalpha():
        return Part.NUMBER if word[-1].isdigit() or word[0].isdigit() else Part.BREAK
    if len(word) == 1 or word.partition("'")[0] in _EN_FILLERS:
        return Part.FILLER
    return Part.VAGUE if word in _EN_VAGUE else Part.THING


def _chinese_part(word: str) -> Part:
    if word in _JUDGEMENTS or ungraded(word) != word:
        return Part.QUALITY
    if word in _ZH_VAGUE:
        return Part.VAGUE
    if _NUMERAL(word):
        return Part.NUMBER
    if word in _zh_fillers():
        return Part.FILLER
    tag = rjieba.tag(word)[-1][1]
    if tag[0] == "m":
        return Part.THING if word in _MEASURES else Part.NUMBER
    if "不" in word[:2] and 1 < len(word) < 4 and tag[0] not in "cr" and not word.startswith(("不锈", "不动")):
        return Part.QUALITY
    if tag[0] in "rcuyeo" or tag in ("d", "f") or (len(word) == 1 and tag[0] in "pqfkzd"):
        return Part.FILLER
    if tag[0] == "a":
        return Part.QUALITY
    if len(word) == 1 and tag[0] != "n":
        return Part.VAGUE
    return Part.THING if tag[0] in "nj" else Part.ACTION


def leaning(stem: str, denied: bool) -> int:
    """Return 1 for the commonest words of praise, -1 for those of blame, and 0 for any other."""
    return ((stem in _PRAISE) - (stem in _BLAME)) * (-1 if denied else 1)


def ungraded(word: str) -> str:
    """Take the degree off a word such as 很好 or 太慢, which the dictionary has in one piece."""
    graded = len(word) == 2 and word[0] in "很太挺超真" and IS_HAN(word[1])
    return word[1] if graded and (word[1] in _JUDGEMENTS or rjieba.tag(word[1])[0][1] == "a") else word
