"""The only code that starts git.

Commits are read from git's objects into memory and never checked out, so no attribute, filter,
hook or link in a repository can change what is verified, or make anything run.
"""
