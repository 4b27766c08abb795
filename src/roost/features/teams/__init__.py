"""Teams: a coordinator delegates tasks to workers, for as long as it has its owner's authority."""
