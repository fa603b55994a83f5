"""What the kernel asks before a call or a model call runs. Start at ``rule_gate``."""
