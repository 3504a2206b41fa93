"""The client for chat and embedding endpoints."""
