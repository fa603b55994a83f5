"""What the apps need of the database besides the ORM: columns, threads, hot queries, migrating."""
