"""The runtime, the hub, the endpoint client and the shipped weights."""
