"""Goals: keeping an agent going until there is evidence that it is done."""
