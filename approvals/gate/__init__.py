"""What the kernel asks before a call or a model call runs. ``rule_gate`` takes each question.

A call goes to ``judging``, which has the rules' ruling tightened by ``consulting``, has ``asking``
open an approval if one is needed, and stores the verdict through ``noting``. A model call goes to
``admission``.
"""
