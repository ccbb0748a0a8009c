"""What is said on a pull request: replies to commands, the report and review threads."""
