"""Only the judgement of a host's text. Nothing here opens a connection."""

from signoff.network.addresses import is_private


def test_a_cloud_s_own_addresses_are_private_on_every_python():
    assert all(map(is_private, ["192.0.0.192", "168.63.129.16", "::ffff:168.63.129.16"]))
    assert not is_private("168.63.129.17")
