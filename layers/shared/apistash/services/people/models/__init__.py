"""The requests and results of the operations on accounts, people and Connections."""
