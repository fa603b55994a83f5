# The examples' model, at OpenAI. Start Signoff with OPENAI_API_KEY set.
team: acme
models:
  - name: main
    api: openai-responses
    model: gpt-6.2-sol
    api_key_env: OPENAI_API_KEY
