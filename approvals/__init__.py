"""Who may let an agent's call run, and the record of who did.

An approval passes through these packages, in this order:

    policy    what a team's rules say about a call
    gate      the verdict that the kernel asks for, which may open a request
    inbox     requests that wait for a person
    actions   votes, edits and answers, which come in through ``api`` and ``web``
    audit     the trail's entries, and the receipt that is read from them

The gate also heeds ``grants``, ``budgets`` and ``hooks``. ``notifications`` and ``webhooks`` tell
people and programs. ``config`` and ``settings_area`` edit the policy, ``usage`` and ``timeline``
report, and ``retention`` deletes.
"""
