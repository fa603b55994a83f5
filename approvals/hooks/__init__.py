"""Outside code that checks calls and follows turns. Packages use ``signoff.hooks``."""
