"""From a name or a file to encoded training and test rows."""
