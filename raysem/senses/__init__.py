"""In what way a word changed: its senses, their labels, their gain and loss, and its timeline."""
