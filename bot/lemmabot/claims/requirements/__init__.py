"""Find requirements, and the declarations that they speak for."""
