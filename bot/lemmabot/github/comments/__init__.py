"""What is said on a pull request: commands, replies, the report and review threads."""
