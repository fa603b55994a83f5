"""The ``shell`` tool and its sandbox. See docs/shell.md."""
