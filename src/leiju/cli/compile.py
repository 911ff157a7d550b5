"""`leiju compile`."""

from leiju.cli.terminal import Terminal
from leiju.notes import Note


def compile_ahead() -> int:
    """Compile the numerical code now, so that no later run waits for it. Useful when building a container."""
    with Terminal(None) as terminal:
        terminal.watch_compiler()
        from leiju.jobs.warm_up import warm_up

        warm_up(terminal.progress)
        terminal.say(Note("Compiled and ready.", "编译完成。"))
    return terminal.exit_code
