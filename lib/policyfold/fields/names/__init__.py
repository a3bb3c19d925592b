"""People's names: what is known of their words, how they are parsed, and how alike two are."""
