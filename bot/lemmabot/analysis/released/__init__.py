"""How release 4fdb14b computed its IDs, so that acceptances made under them still count.

This code is frozen, faults included: any correction would change the IDs. Use it only to fill
`former_ids`, never to decide what a program means.
"""
