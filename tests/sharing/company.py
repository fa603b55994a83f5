"""Sharing a chat, and speaking in it as someone else."""


def share(chat, user="teammate", access="take_part", **options):
    whom = {"user": user} if user else {"team": True}
    return chat.world.post(f"{chat.path}/shares", whom | {"access": access}, **options)


def unshare(chat, shared, member=None):
    return chat.world.request("DELETE", f"{chat.path}/shares/{shared['id']}", member=member)


def speak(chat, member, text, **fields):
    return chat.world.post(f"{chat.path}/messages", {"text": text, **fields}, member, 202)
