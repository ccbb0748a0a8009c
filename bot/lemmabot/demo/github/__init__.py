"""A stand-in for GitHub on loopback, over real git repositories.

The App talks to it at the wire: REST, GraphQL, git and signed webhooks. People are played through
`Repository` and `PullRequest`, which offer what a person does on the site and what they see there.

It refuses what GitHub is known to refuse, so that a client that passes here has a chance there.
It serves only the routes and fields that lemmabot uses, refuses any other, and takes no git pushes.
"""
