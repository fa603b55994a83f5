"""Real processes under a mixed workload and a stream of faults, judged from the outside."""
