"""Register the App with GitHub."""
