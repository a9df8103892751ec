"""The admin API's mechanism: how an operation is declared, authorized and run."""
