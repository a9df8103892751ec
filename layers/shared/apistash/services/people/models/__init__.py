"""The requests and results of the operations on sign-in and SCIM."""
