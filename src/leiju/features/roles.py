"""Decide which columns are clustered on, which only describe the segments, and which are of no use."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leiju.columns import Column, find_columns
from leiju.features.codes import find_codes
from leiju.features.options import FeatureOptions
from leiju.notes import InputError, Note

MOST_LEVELS = 50

# Matched against a name cut into lower-case words.
_IDENTIFIER = re.compile(
    r"\b(id|uid|uuid|guid|(cust|customer|user|client|member|order|row|item)id|ssn|sku|isbn|zip|zipcode|postcode)\b"
    r"|\b(code|key|no|nr)$|^(index|idx|row|number|unnamed \d+|phone|mobile|tel|telephone|fax)$"
    r"|\b(row|account|customer|member|order|invoice|card|phone|serial|ticket) (number|num)$"
    r"|[编編序学學工卡账帳单單型证證机機员員户戶][号號]|[编編代号號][码碼]|邮编|郵編|^(联系|聯絡)?(电话|電話|手机|手機)$|身份[证證]"
)
_LABEL = re.compile(
    r"\b(type|class|category|group|label|cluster|segment|region|status)$|(类别|類別|类型|類型|分类|分類)$"
)


@dataclass(frozen=True)
class Role:
    """A column, with its codes blanked and its numbers made labels where that is what they are, and its part."""

    column: Column
    used: bool
    describes: bool
    codes: list[float]
    notes: list[Note]


def assign_roles(
    columns: Sequence[Column],
    options: FeatureOptions,
    numbers: Sequence[str] = (),
    aside: Mapping[str | None, Note] | None = None,
    fewest: float | None = None,
) -> list[Role]:
    """Give each column its part.

    Those named in `numbers` are taken as quantities, whatever they look like. Those in `aside` have another purpose,
    which their note gives. A column that is mostly gaps is left out, unless it has `fewest` values.
    """
    names = [column.name for column in columns]
    chosen, ignored = find_columns(options.columns, names), find_columns(options.ignore, names)
    if options.columns is not None and not chosen:
        raise InputError("--columns names no column.", "--columns 没有给出任何列名。")
    codes = [[] for _ in columns] if options.keep_codes else find_codes(columns)
    roles = []
    for column, own in zip(columns, codes, strict=True):
        if aside and column.name in aside:
            roles.append(Role(column, False, False, [], [*column.notes, aside[column.name]]))
            continue
        wanted = column.name not in ignored and (column.name in chosen or not chosen)
        needed = min(len(column.values) / 2, fewest or np.inf)
        role = _role(column, own, wanted, needed, insisted=wanted and bool(chosen), quantity=column.name in numbers)
        if not wanted:
            option = "--ignore" if column.name in ignored else "--columns"
            role = replace(role, notes=[*role.notes, Note(f"Left out by {option}.", f"按 {option} 排除。")])
        roles.append(role)
    if not any(role.used for role in roles):
        reasons = [(role.column.name, role.notes[-1]) for role in roles[:8]]
        texts = any(len(role.column.levels) > MOST_LEVELS for role in roles)
        raise InputError(
            "No column can be used."
            + "".join(f"\n  {name}: {why.en}" for name, why in reasons)
            + "\nTo group texts by what they say, use leiju text." * texts,
            "没有可用的列。"
            + "".join(f"\n  {name}：{why.zh}" for name, why in reasons)
            + "\n如需按内容给文本分组，请用 leiju text。" * texts,
        )
    return roles


def as_labels(role: Role) -> Role:
    """Make a column a category, for a method that takes nothing else."""
    column = role.column.as_category()
    if role.column.kind != "text" and len(column.levels) > MOST_LEVELS:
        raise InputError(
            f'This method takes only categories, and "{column.name}" has {len(column.levels):,} different values. '
            "Use --method kprototypes, or --ignore.",
            f'该方法只适用于类别，而 "{column.name}" 列有 {len(column.levels):,} 种不同的取值。'
            "请改用 --method kprototypes，或用 --ignore 排除该列。",
        )
    return replace(role, column=column)


def _role(column: Column, codes: list[float], wanted: bool, needed: float, insisted: bool, quantity: bool) -> Role:
    if column.doubt and wanted:
        raise column.doubt
    notes = list(column.notes)
    if codes:
        coded = np.isin(column.values, codes)
        column = replace(column, values=np.where(coded, np.nan, column.values))
        words = ", ".join(map(column.show_exactly, codes))
        notes.append(
            Note(
                f"{words} lies far from the other values: treated as missing (--keep-codes).",
                f"{words} 远离其他取值，按缺失处理（--keep-codes）。",
            )
        )
    present = column.present
    distinct = np.unique(present)
    words = re.sub(r"[\W_]+", " ", re.sub("(?<=[a-z])(?=[A-Z])|(?<=[^\0-\x7f])(?=[A-Za-z])", " ", column.name))
    words = words.strip().lower()
    named = column.kind == "number" and not quantity and not (distinct % 1).any()
    few = len(distinct) <= min(MOST_LEVELS, max(2, len(present) / 2))

    def left_out(en: str, zh: str, describes: bool = False) -> Role:
        why = [Note(f"Left out: {en}.", f"未使用：{zh}。")] if wanted else []
        return Role(column, False, describes, codes, notes + why)

    if len(distinct) < 2:
        return left_out("the same in every row", "各行取值相同") if len(distinct) else left_out("empty", "整列为空")
    if column.kind == "text" and not few and not (insisted and len(distinct) <= 10 * MOST_LEVELS):
        if insisted:
            raise InputError(
                f'The column "{column.name}" has {len(distinct):,} different texts, too many for a category.',
                f'"{column.name}" 列有 {len(distinct):,} 种不同的文本，无法当作类别。',
            )
        return left_out(
            "too many different texts, as in identifiers or free text", "不同的文本太多，像是编号或自由文本"
        )
    if named and few and (_IDENTIFIER.search(words) or _LABEL.search(words)):
        column = column.as_category()
        notes.append(Note("By its name the numbers are labels (--number).", "从列名看，数字是类别代码（--number）。"))
    elif not insisted and not quantity and ((named and _IDENTIFIER.search(words)) or _is_serial(column, distinct)):
        return left_out("an identifier or a row counter (--number)", "属于编号或序号（--number）")
    if not insisted and len(present) < needed:
        return left_out("more than half is missing (--columns)", "缺失超过一半（--columns）", describes=True)
    if len(distinct) == 2 and not quantity and len(present) > 4:
        column = column.as_category()
    return Role(column, wanted, True, codes, notes)


def _is_serial(column: Column, distinct: np.ndarray) -> bool:
    """Recognise numbers that are handed out rather than measured."""
    present = column.present
    if column.kind != "number" or len(distinct) < max(10, 0.95 * len(present)):
        return False
    steps = np.diff(distinct)
    if np.mean(steps < 1.001 * steps.min()) > (0.5 if (np.diff(present) >= 0).all() and len(steps) > 30 else 0.95):
        return True  # Counting up, perhaps with some rows deleted.
    whole = not (distinct % 1).any() and not column.unit
    # Telephone and card numbers are long and all of one length. Amounts are not, and clock times are dense.
    same_length = distinct[0] >= 1e10 and int(np.log10(distinct[0])) == int(np.log10(distinct[-1]))
    return bool(whole and same_length and (distinct % 10).any() and not re.search("(?i)time|date|时间", column.name))
