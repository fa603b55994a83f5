import unittest

from invoice import instalments


class Instalments(unittest.TestCase):
    def test_an_even_total_is_split_equally(self):
        assert instalments(9000, 3) == [3000, 3000, 3000]

    def test_no_cent_is_lost(self):
        parts = instalments(10000, 3)
        assert parts == [3334, 3333, 3333], f"{parts} add up to {sum(parts)}"
