"""The one reader and the one writer of data tables. Importing its modules loads pandas."""
