"""Real servers for tests and benchmarks. Nothing here needs pytest.

with Dovecot() as server:
    account = server.account()       # a fresh, empty user
    account.client.add(message)      # what another program would do
    run_davenport(account.env)
"""
