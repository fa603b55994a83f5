# The examples' model, on this machine. It must be able to call tools.
team: acme
models:
  - name: main
    api: openai-chat
    base_url: http://127.0.0.1:8080/v1 # llama.cpp, started with --jinja. Ollama's port is 11434.
    model: local # For Ollama, the name of a model that you have pulled.
    context_window: 32k # No more than the server was started with.
