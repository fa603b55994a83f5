"""What the shell tells a model. The first line of a result is also shown on its card."""

DESCRIPTION = (
    "Run a bash command line. Each call starts afresh in the user's workspace, with no terminal "
    "and no input, and whatever it started ends with it. The result is its exit status, then all "
    "that it printed."
)
IN_SANDBOX = (
    "The workspace is /workspace, team folders are in /workspace/shared, and skills' files are in "
    "/skills. Only the workspace is kept: /tmp is emptied, and the rest is read-only. {network}"
)
NETWORK = {True: "It can use the network.", False: "There is no network."}
UNCONFINED = "There is no sandbox, so a person approves each command. Team folders are not there."
OFF = (
    "The shell is off, because this server has no sandbox. Tell the user, and do without it. For "
    "the operator: {cause}"
)

EXITED = "Exit status {status}."
STOPPED = "Stopped: {cause}"
NOT_STARTED = "Not run: the command could not be started. {cause}"
TIMED_OUT = "It ran for its {seconds:,} s."
TOO_MUCH_OUTPUT = "It printed more than {limit}. Send long output to a file."
TOO_MANY_PROCESSES = "It had more than {limit:,} processes and threads."
TOO_MUCH_MEMORY = "It used more than {limit} of memory."
FULL = "{title} is full. It may hold {limit}. {advice}"
ONLY_DELETING = "[The workspace is full, so no file can be written. {advice}]\n"
TOO_LONG = "Not run: timeout_seconds may be at most {limit:,} in the {mode}."
TRY_BACKGROUND = " Set background for more."
TOO_MANY_COMMANDS = "Not run: this user has {limit} commands running. Wait for one, or stop one."
