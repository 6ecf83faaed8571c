"""Self-tuning methods. `base` holds their interface and `registry` their names."""
