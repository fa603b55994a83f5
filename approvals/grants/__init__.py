"""Approvals given in advance, to calls that are like one that was approved."""
