"""Files for people to read: the scores table and the two HTML reports."""
