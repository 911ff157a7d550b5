import pkgutil
import re
import shlex
from pathlib import Path

import pytest

import leiju
from leiju.cli.app import app, main

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
READMES = ["README.md", "README.zh.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# Their Python needs a GPU, or is a fragment.
NOT_RUN = {"gpu.md", "speed.md"}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return (ROOT / page).read_text("utf-8")


def prose(page):
    return BLOCK.sub("", read(page))


def commands(block):
    """Yield the arguments of each `leiju` line, and the output shown below a line that has a prompt."""
    block = block.replace("\\\n", "")
    for prompt, line, below in re.findall(r"^(\$ )?leiju (.*)\n((?:(?!\$ |leiju ).*\n)*)", block, re.MULTILINE):
        yield shlex.split(line, comments=True), below.splitlines() if prompt else []


def squeezed(text):
    return " ".join(text.split())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    """Blocks run in order. A command that names nothing in examples/ is only parsed."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(read(page)):
        if language == "python":
            if page.name not in NOT_RUN:
                exec(block, names)
            continue
        for arguments, shown in commands(block):
            if not any(argument.startswith("examples/") for argument in arguments):
                app.parse_args(arguments, exit_on_error=False, print_error=False)
                continue
            capsys.readouterr()
            assert main(arguments) == 0
            printed = squeezed("".join(capsys.readouterr()))
            assert [line for line in shown if squeezed(line).removesuffix("...") not in printed] == []


@every_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("readme", READMES)
def test_the_readme_links_to_every_page(readme):
    pages = [f"docs/{page.name}" for page in ROOT.glob("docs/*.md")]
    assert [page for page in pages if f"]({page}" not in read(readme)] == []


@pytest.mark.parametrize("readme", READMES)
def test_the_headline_ratios_are_those_of_the_table(readme, monkeypatch):
    """`python -m benchmarks.headlines` brings them up to date."""
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.headlines import refreshed

    stale = re.sub(r"\| \S+ \| [\d.]+(?=\D*<!--)", "| nobody | 0", read(readme))
    assert stale != read(readme)
    assert refreshed(stale, read("docs/speed.md")) == read(readme)


def test_the_table_of_the_moons_is_what_its_example_prints(capsys):
    guide = read("docs/ideas.md")
    [example] = [block for _, block in BLOCK.findall(guide) if "make_moons" in block]
    exec(f"import leiju, numpy as np\n{example}", {})
    figures = re.compile(r"-?\d\.\d{3}\b")
    assert figures.findall(capsys.readouterr().out) == figures.findall(prose("docs/ideas.md"))


def test_the_reference_covers_every_public_name():
    listed = re.findall(r"^::: (\S+)", "".join(map(read, ROOT.glob("docs/api/*.md"))), re.MULTILINE)
    documented = [pkgutil.resolve_name(name) for name in listed]
    modules = [leiju, leiju.hierarchy, leiju.metrics, leiju.plot]
    public = [getattr(module, name) for module in modules for name in module.__all__]
    assert [thing for thing in public if thing not in [*documented, *modules]] == []


def test_every_command_has_an_example_that_runs():
    blocks = [block for page in ROOT.glob("docs/*.md") for _, block in BLOCK.findall(read(page))]
    run = {words[0] for block in blocks for words, _ in commands(block) if "examples/" in " ".join(words)}
    assert {name for name in app if not name.startswith("-")} - run == {"compile"}


def test_the_architecture_names_every_layer():
    layers = [path.stem for path in (ROOT / "src/leiju").iterdir() if path.name[0].isalpha() and path.stem != "py"]
    assert [layer for layer in layers if f"`{layer}`" not in read("docs/architecture.md")] == []
