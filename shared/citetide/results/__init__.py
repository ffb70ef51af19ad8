"""Results for people: the files of a run, the web page, and the look-ups behind the api."""
