"""Judge a level's answers against random play, which knows nothing of the search.

`blockouts` builds a level from a seed, `play` explores it, `questions` chooses what to ask,
`ways` checks the ways that the answers give, and `trial` holds each answer to what play did.
"""
