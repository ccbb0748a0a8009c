"""Have models read a contract, compare it with its requirement, and propose a better one."""
