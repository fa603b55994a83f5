# The examples' model, at Anthropic. Start Signoff with ANTHROPIC_API_KEY set.
team: acme
models:
  - name: main
    api: anthropic
    model: claude-sonnet-5-5
    api_key_env: ANTHROPIC_API_KEY
    context_window: 200k
