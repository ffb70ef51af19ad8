"""Publishing and subscribing, on kafka-python."""
