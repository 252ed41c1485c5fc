"""One file a reward term. Any `RewardTerm` in this folder is found, and joins the runs that ask for it."""
