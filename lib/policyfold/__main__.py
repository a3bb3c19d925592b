"""`python -m policyfold`."""

from policyfold.cli import main

main()
