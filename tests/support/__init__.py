"""What several test files share. The benchmark uses its Kafka client too."""
