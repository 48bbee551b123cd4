"""Settings from the environment, config.toml, secret files and the keyring."""
