"""The network rules: TLS, origins, retries and refused logins."""
