"""The OpenAI-compatible API. Its clients keep the conversation, and Signoff keeps a session."""
