"""A throwaway Apache Kafka, for the demo and the tests."""
