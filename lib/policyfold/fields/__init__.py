"""Cleans raw values into fields, and defines how two values of a field are compared. No Spark."""
