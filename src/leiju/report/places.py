"""The report of places and routes, and its sentences."""

from leiju.features.tracks.habits import LEAST_DAYS, NIGHT, WORKING_DAY
from leiju.notes import Note, count, shorten
from leiju.plot.figures import Summary
from leiju.plot.tracks import track_map
from leiju.report.page import render

_MOST_SPOKEN = 5

PRIVACY = Note(
    "These results reveal private addresses and daily habits, so share them with care. Nothing left this machine.",
    "这些结果会暴露私人住址和日常行踪，请谨慎分享。所有数据都没有离开本机。",
)
_CLOCKS = {
    "unknown": Note(
        "No home or workplace is named, because the local time is unknown, and UTC read as local time swaps them. "
        "Give --timezone for where the vehicle is, and --input-timezone UTC if the times were recorded in UTC.",
        "当地时间不明，因此不判断住处和工作地：把 UTC 当成当地时间会让两者对调。"
        "请用 --timezone 指定车辆所在的时区；如果时间是按 UTC 记录的，再加 --input-timezone UTC。",
    ),
    "no_times": Note(
        "The tracks have no times, so stays, usual hours, home and work cannot be found. Each line counts as one trip.",
        "轨迹没有时间，无法找出停留、常用时段、住处和工作地。每条轨迹按一次行程计。",
    ),
}


def places_page(summary: Summary) -> str:
    lang = summary["lang"]
    maps = [track_map(view, lang) for view in summary["map"]]
    return render(
        "places.html",
        summary,
        {"map": maps[0]},
        other_maps=maps[1:],
        because=lambda role, evidence: because(role, evidence).say(lang),
        commute=lambda person: _commute(person["commute"]).say(lang),
        cautions=_cautions(summary),
        privacy=PRIVACY.say(lang),
        windows={"home": NIGHT, "work": WORKING_DAY},
    )


def headline(summary: Summary) -> list[str]:
    counts, people, lang = summary["counts"], summary["people"], summary["lang"]
    places, routes, trips, fixes = (counts[name] for name in ("places", "routes", "trips", "fixes"))
    notes = [
        Note(
            f"{count(places, 'place')} and {count(routes, 'frequent route')}"
            + (f" of {len(people):,} vehicles." if people[1:] else "."),
            f"{f'{len(people):,} 辆车，' if people[1:] else ''}共 {places:,} 个地点、{routes:,} 条常走路线。",
        ),
        Note(
            f"{fixes:,} {'fix makes' if fixes == 1 else 'fixes make'} {count(counts['stays'], 'stay')} and "
            f"{count(trips, 'trip')}, {counts['trips_on_routes']:,} of them along those routes.",
            f"{fixes:,} 个定位点构成 {counts['stays']:,} 次停留和 {trips:,} 次行程，"
            f"其中 {counts['trips_on_routes']:,} 次走的是这些路线。",
        ),
    ]
    if summary["clock"]["basis"] not in _CLOCKS:
        notes += [_about(person) for person in people] if len(people) <= _MOST_SPOKEN else [_of_a_fleet(people)]
    return [*(note.say(lang) for note in notes), *_cautions(summary), PRIVACY.say(lang)]


def because(role: str, evidence: Summary) -> Note:
    """Say why a home or a workplace is named, or is not."""
    place, days, known = evidence["place"], evidence["days"], evidence["known"]
    unit = Note("nights", "夜晚") if role == "home" else Note("working days", "工作日白天")
    tally = Note(
        f"place {place} has {days:,} of the {known:,} known {unit.en}",
        f"已知的 {known:,} 个{unit.zh}中有 {days:,} 个在地点 {place}",
    )
    return {
        "clear": tally,
        "few": Note(f"{tally.en}, too few of those recorded", f"{tally.zh}，在有记录的日子里占比太少")
        if days >= LEAST_DAYS
        else Note(f"no place has {LEAST_DAYS} {unit.en}", f"没有哪个地点占到 {LEAST_DAYS} 个{unit.zh}"),
        "split": Note(f"{tally.en}, which does not set it apart", f"{tally.zh}，与其他地点区分不开"),
        "reversed": Note(
            f"{tally.en}, but as much time, or more of the weekends, is spent at another. That suggests night "
            "shifts, a second home, or times in another zone (--input-timezone UTC)",
            f"{tally.zh}，但在另一处的总时间不比这里少，或周末多在那里。"
            "可能是上夜班、另有住处，或时间是按别的时区记录的（--input-timezone UTC）",
        ),
        "unseen": Note(
            f"the receiver runs at place {place} by day and is off at night, as if left at work",
            f"设备白天在地点 {place} 记录、夜间关机，可能是留在了工作地",
        ),
        "no_home": Note(f"{tally.en}, but it may be a home", f"{tally.zh}，但那里也可能是住处"),
        "no_clock": Note("the local time is unknown", "当地时间不明"),
    }[evidence["verdict"]]


def _cautions(summary: Summary) -> list[str]:
    clock = _CLOCKS.get(summary["clock"]["basis"])
    return [*summary["warnings"], *([clock.say(summary["lang"])] if clock else [])]


def _about(person: Summary) -> Note:
    en, zh = [], []
    for role, word in (("home", Note("home", "住处")), ("work", Note("workplace", "工作地"))):
        if spot := person[role]:
            en.append(f"likely {word.en} at {spot['lat']:.5f}, {spot['lon']:.5f}")
            zh.append(f"{word.zh}可能在 {spot['lat']:.5f}, {spot['lon']:.5f}")
        elif role == "home":
            reason = because(role, person["evidence"][role])
            en.append(f"the home is unclear, as {reason.en}")
            zh.append(f"住处不明确，因为{reason.zh}")
        else:
            en.append("the workplace is unclear")
            zh.append("工作地不明确")
    name, commute = shorten(person["id"]), _commute(person["commute"]) if person["commute"] else Note("", "")
    return Note(f"{name}: {'; '.join(en)}. {commute.en}".strip(), f"{name}：{'；'.join(zh)}。{commute.zh}")


def _commute(commute: Summary) -> Note:
    km, trips, routes = commute["km"], commute["trips"], len(commute["routes"])
    return Note(
        f"Home and work are {km:.1f} km apart, "
        f"with {count(trips, 'direct trip')} and {count(routes, 'frequent route')}.",
        f"两地直线距离 {km:.1f} 公里，直达 {trips:,} 次，有 {routes:,} 条常走路线。",
    )


def _of_a_fleet(people: list[Summary]) -> Note:
    homes, works = (sum(person[role] is not None for person in people) for role in ("home", "work"))
    return Note(
        f"A likely home is found for {homes:,} of them and a likely workplace for {works:,}; the rest are unclear.",
        f"其中 {homes:,} 辆找到了可能的住处，{works:,} 辆找到了可能的工作地，其余不明确。",
    )
