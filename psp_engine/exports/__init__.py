"""Files for the user to keep. Text stays text in all of them."""
