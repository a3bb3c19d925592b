"""The Python worker daemon. Users' Spark settings name it `policyfold.lake.daemon`, so it stays here."""
