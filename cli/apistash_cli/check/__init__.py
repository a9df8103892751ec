"""`apistash check`: tries every function of a deployment, in an account made for the purpose."""
