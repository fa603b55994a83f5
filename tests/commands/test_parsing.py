import pytest

from agents.commands.parsing import read_line, read_mentions, read_slash


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (" /Model\n large ", ("model", "large")),
        ("/skill:plan it", ("skill:plan", "it")),
        *((text, None) for text in ("/etc/hosts", "/help?", "/", "// a comment", "See /help")),
    ],
)
def test_a_command_is_the_whole_first_word(text, read):
    assert read_slash(text) == read


def test_only_what_can_begin_a_command_makes_a_line():
    lines = ["!ls -l", "! ./run\necho done\n", "!$EDITOR"]
    assert [read_line(text) for text in lines] == ["ls -l", "./run\necho done", "$EDITOR"]
    assert not any(map(read_line, ["!", "!!! Urgent", "![a](b.png)", "!= 3", " !ls", "Now!ls"]))


def test_a_mention_stands_apart_and_outside_code():
    text = 'a@b.org x/@c `@d` (@e.md). @"f g.txt",\n```\n@h\n```\n@i\n```\n@j'
    assert list(read_mentions(text)) == [("e.md).", "e.md)", "e.md"), ("f g.txt",), ("i",)]
