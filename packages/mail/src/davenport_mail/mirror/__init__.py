"""The only code with SQL: functions of a database connection, run by the account's mirror."""
