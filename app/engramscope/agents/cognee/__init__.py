"""Publishes claims to Cognee, which is another agent memory, and searches them there."""

COGNIFY_SECONDS = 300
