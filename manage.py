#!/usr/bin/env python
"""The same commands as ``signoff``."""

from signoff.cli import main

if __name__ == "__main__":
    main()
