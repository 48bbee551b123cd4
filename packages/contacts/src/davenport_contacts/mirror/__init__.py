"""The contacts tables of the mirror. All SQL is here, and every query takes the scope."""
