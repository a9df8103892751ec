"""The table of the admin API's operations, and how one is authorized and run."""
