"""The GitHub App as a running program: routes, durable jobs and housekeeping.

Importing the package loads no web or job library, so that `settings` stays cheap.
"""
