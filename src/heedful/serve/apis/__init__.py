"""The three APIs that a chat may come in. Each knows its own shapes, and nothing of the memory."""
