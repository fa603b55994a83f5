"""Files that people attach to messages, and images that go to models."""
