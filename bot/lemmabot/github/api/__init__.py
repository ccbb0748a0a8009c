"""GitHub at the wire: identity, requests, webhooks and our own markers."""
