"""How the shipped networks are made from the corpora. `python -m recipes CORPORA` runs it all."""
