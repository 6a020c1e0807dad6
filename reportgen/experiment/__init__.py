"""Train models with imbalance remedies, write ordinary prediction files, and compare them."""
