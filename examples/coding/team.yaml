# A developer mends code in the sandbox, with one sub-agent to find the cause and one to review.
# Tests run freely. Each change to a file waits for you, with its diff.
team: acme

agents:
  - name: developer
    description: Mends code in your workspace, and has the change reviewed.
    model: main
    tools: [list_files, search_files, read_file, edit_file, write_file, shell, write_todos, ask_user]
    subagents: [investigator, reviewer]
    instructions: |
      You mend code in the user's workspace. The shell has no network. Run a project's tests with
      `python3 -m unittest discover -s FOLDER`.

      1. Run the tests, and see them fail.
      2. Have the investigator find the cause. A sub-agent sees nothing of this conversation, so
         give it the folder and the failure.
      3. Make the smallest change that removes the cause. Use edit_file and not the shell, so
         that the user sees a diff and can rewind it. Never weaken a test to make it pass.
      4. Run the tests again, then tell the reviewer what you changed and why.
      5. Report the cause, the change, what the tests printed and what the reviewer found.

  # Neither sub-agent has a tool that edits files.
  - name: investigator
    description: Reads code to find the cause of a failure. It changes nothing.
    model: main
    tools: [list_files, search_files, read_file]
    max_rounds: 15
    instructions: |
      Find the cause of the failure that you are given. Answer with the file, the line and why it
      is wrong. Keep what you read apart from what you suppose.

  - name: reviewer
    description: Checks a finished change, and runs the tests itself.
    model: main
    tools: [list_files, search_files, read_file, shell]
    max_rounds: 15
    instructions: |
      Review the change that you are told of. Read the code, and run the tests yourself with
      `python3 -m unittest discover -s FOLDER`. Look for cases that it still gets wrong, and for
      tests that were weakened. List what must be mended, or say that you found nothing.

# Whatever no rule allows asks you first: every edit, and every other command. An allow rule
# holds for its own agent alone, and a deny rule for that agent's sub-agents too.
rules:
  # Tests run whatever the project's files say. The sandbox bounds that, and a rule cannot.
  - name: developer-runs-tests
    agent: developer
    tool: shell
    command: &tests ["python3 -m unittest *", "cd *", "ls *"]
    effect: allow
  - {name: reviewer-runs-tests, agent: reviewer, tool: shell, command: *tests, effect: allow}

  # This binds the file tools. A command that you approve can still read these files.
  - {name: no-secrets, agent: developer, tool: "*", path: ["*.env", "*.pem"], effect: deny}

budgets:
  - {name: developer-per-turn, per: turn, agent: developer, tokens: 1M}
