"""The tools. Importing a module here declares its tools on the provider."""
