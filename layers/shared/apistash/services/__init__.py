"""The use cases, in one package for each subject, and what every call shares."""
