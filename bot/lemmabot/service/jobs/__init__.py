"""Durable jobs, their queues and their workers."""
