"""Pictures of problems and of verified certificates. They are drawn in floats and prove nothing."""
