"""Text in, scores out. Nothing here knows of Kafka or policies."""
