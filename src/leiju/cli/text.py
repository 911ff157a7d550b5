"""`leiju text`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from leiju.cli.arguments import MAIN, METHOD, READING, File, K, LabelsFormat, Out, Reading, Run, merged, output_folder
from leiju.cli.terminal import Terminal
from leiju.jobs.text.options import TextOptions


def text(
    file: File,
    /,
    *,
    out: Out = None,
    column: Annotated[str | None, Parameter(group=MAIN)] = None,
    k: K = None,
    tree: Annotated[bool, Parameter(group=MAIN)] = False,
    depth: Annotated[int | None, Parameter(group=MAIN)] = None,
    format: LabelsFormat = "csv",
    run: Run = None,
    method: Annotated[Literal["auto", "lda"], Parameter(group=METHOD)] = "auto",
    embed: Annotated[str | None, Parameter(group=METHOD)] = None,
    word_vectors: Annotated[str | None, Parameter(group=METHOD)] = None,
    vectors: Annotated[str | None, Parameter(group=METHOD)] = None,
    lines: Annotated[bool, Parameter(group=READING)] = False,
    reading: Reading = None,
) -> int:
    """Group comments or articles, in Chinese or English, into named topics.

    Parameters
    ----------
    file
        A table, a file of one text a line, or a folder of documents; or - for standard input.
    out
        The folder to write to. By default NAME_topics, after the file's name.
    column
        The column of texts, or several between commas. By default the one with the most words.
    k
        The number of topics. By default it is chosen, from 2 to 20.
    tree
        Also split each topic into sub-topics.
    depth
        The levels of the tree, from 2 to 4. It implies --tree.
    method
        lda is latent Dirichlet allocation, which also writes each topic's share of each text.
    embed
        Compare the texts by this sentence-transformers model, given by name or folder.
    word_vectors
        Compare the texts by these word vectors, in the text format of word2vec or GloVe.
    vectors
        Compare the texts by these vectors: a .npy file with one for each row.
    lines
        Read the file as one text a line, even if it looks like a table.
    """
    settings = merged(run, reading)
    settings |= {"column": column, "k": k, "tree": tree, "depth": depth, "method": method}
    settings |= {"embed": embed, "word_vectors": word_vectors, "vectors": vectors, "lines": lines}
    with Terminal(settings.get("lang")) as terminal:
        settings["lang"] = terminal.lang
        TextOptions(**settings)  # Mistakes are refused before the slow imports.
        folder = output_folder(out, "topics", [file], [f"labels.{format}", "model.leiju"])
        terminal.watch_compiler()
        from leiju.jobs.text.job import cluster_text

        terminal.finish(cluster_text(file, progress=terminal.progress, **settings), folder, format)
    return terminal.exit_code
