"""What /metrics reports. Counters are this process's; gauges describe the whole deployment.

No label names an account or a repository, because the route needs no login.
"""

from prometheus_client import Counter, Gauge, Histogram

deliveries = Counter(
    "lemmabot_deliveries", "Webhook deliveries, by what became of them", ["result"]
)
webhook_seconds = Histogram("lemmabot_webhook_seconds", "Time taken to answer a delivery")
stages = Counter("lemmabot_stages", "Stages of jobs that have ended", ["stage", "outcome"])
stage_seconds = Histogram(
    "lemmabot_stage_seconds",
    "Time that a stage of a job ran for",
    ["stage"],
    buckets=(0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600),
)
model_calls = Counter("lemmabot_model_calls", "Requests to a model")
model_tokens = Counter("lemmabot_model_tokens", "Tokens sent to and received from models")
model_cost = Counter("lemmabot_model_cost_usd", "Cost of requests to models")
queue_depth = Gauge("lemmabot_queue_depth", "Unfinished jobs", ["queue", "state"])
spent_today = Gauge("lemmabot_spent_today_usd", "Spent or set aside since midnight UTC")
